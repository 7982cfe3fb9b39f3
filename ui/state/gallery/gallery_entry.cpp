#include "state/gallery/gallery_entry.h"

#include <QBuffer>
#include <QImage>

#include "base/strings.h"
#include "media/decoding.h"
#include "media/parameters.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

constexpr size_t kKeyDigits = 20;

std::string key_for(const Blob& bytes) { return sha256_text(*bytes).substr(0, kKeyDigits); }

/// The name tells the content, so a file that is there is the same one, unless it was cut short.
fs::path write_once(const fs::path& path, const Blob& bytes) {
  make_folder(path.parent_path());
  if (std::error_code missing; fs::file_size(path, missing) != bytes->size())
    write_file(path, *bytes);
  return path;
}

}  // namespace

Texts left_automatic(const Request& asked) {
  Texts names;
  if (!asked.size) names.emplace_back("size");
  if (!asked.mask_area) names.emplace_back("mask-area");
  return names;
}

fs::path keep_input(const std::optional<PictureFile>& input, const fs::path& folder) {
  if (!input) return {};
  const std::string name = key_for(input->bytes) + "." + picture_format(*input->bytes);
  return write_once(folder / "inputs" / name, input->bytes);
}

bool is_kept_input(const fs::path& path) {
  return path.parent_path().filename() == "inputs" && path.stem().string().size() == kKeyDigits;
}

Kept kept_without_files(const Rendering& result, const QDateTime& created) {
  Kept kept{.key = key_for(result.png),
            .settings = settings_to_json(result.request),
            .created = created,
            .automatic = result.automatic};
  QBuffer thumbnail(&kept.thumbnail);
  read_image({"result", result.png})
      .scaled(kThumbnailSide, kThumbnailSide, Qt::KeepAspectRatio, Qt::SmoothTransformation)
      .save(&thumbnail, "jpeg", 85);
  return kept;
}

Kept write_to_gallery(const Rendering& result, const fs::path& folder, const QDateTime& created) {
  Kept kept = kept_without_files(result, created);
  kept.input = keep_input(result.request.image, folder);
  kept.mask = keep_input(result.request.mask, folder);
  const std::string name = str(created.toString("HHmmss").toStdString(), "-",
                               result.request.seed.value_or(0), "-", kept.key.substr(0, 8), ".png");
  kept.file =
      write_once(folder / created.date().toString(Qt::ISODate).toStdString() / name, result.png);
  return kept;
}

Rendering read_kept(const Kept& kept) {
  Rendering result{read_picture_file(kept.file).bytes, settings_from_json(kept.settings),
                   kept.automatic};
  complete_recorded_emphasis(result.request);
  if (!fs::exists(kept.input)) return result;
  result.request.image = {kept.settings.value("image", "input"),
                          read_picture_file(kept.input).bytes};
  if (fs::exists(kept.mask)) result.request.mask = read_picture_file(kept.mask);
  return result;
}

}  // namespace overpaint
