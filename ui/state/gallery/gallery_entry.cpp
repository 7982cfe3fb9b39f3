#include "state/gallery/gallery_entry.h"

#include <QBuffer>
#include <QImage>

#include "base/strings.h"
#include "media/decoding.h"
#include "media/parameters.h"
#include "settings/controls.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

constexpr size_t kKeyDigits = 20;

std::string key_for(const Blob& bytes) { return sha256_text(*bytes).substr(0, kKeyDigits); }

/// The name is a hash of the content, so an existing file is rewritten only if it was cut short.
fs::path write_once(const fs::path& path, const Blob& bytes) {
  make_folder(path.parent_path());
  if (std::error_code missing; fs::file_size(path, missing) != bytes->size())
    write_file(path, *bytes);
  return path;
}

fs::path write_by_hash(const fs::path& folder, const Blob& bytes) {
  return write_once(folder / (key_for(bytes) + "." + picture_format(*bytes)), bytes);
}

}  // namespace

Texts automatic_settings(const Request& asked) {
  Texts names;
  if (!asked.size) names.emplace_back("size");
  if (!asked.mask_area) names.emplace_back("mask-area");
  return names;
}

fs::path store_input(const std::optional<PictureFile>& input, const fs::path& folder) {
  return input ? write_by_hash(folder / "inputs", input->bytes) : fs::path();
}

std::string path_for_preset(const PictureFile& picture, const fs::path& folder) {
  std::error_code missing;
  const bool has_file = fs::path(picture.name).is_absolute() &&
                        fs::file_size(picture.name, missing) == picture.bytes->size() &&
                        same_bytes(read_picture_file(picture.name).bytes, picture.bytes);
  return has_file ? picture.name : write_by_hash(folder / "presets", picture.bytes).string();
}

Json controls_with_paths(ControlSettings controls,
                         const std::function<std::string(const PictureFile&)>& path_of) {
  require_control_pictures(controls);
  for (PictureFile* picture : control_pictures(controls)) picture->name = path_of(*picture);
  return settings_to_json(controls_alone(controls));
}

Json controls_for_preset(const ControlSettings& controls, const fs::path& folder) {
  return controls_with_paths(
      controls, [&](const PictureFile& picture) { return path_for_preset(picture, folder); });
}

bool is_stored_input(const fs::path& path) {
  return path.parent_path().filename() == "inputs" && path.stem().string().size() == kKeyDigits;
}

PictureFiles references_of(Request request) {
  PictureFiles pictures = request.references.value_or(PictureFiles());
  for (const PictureFile* picture : control_pictures(request)) pictures.push_back(*picture);
  return pictures;
}

void restore_references(Request& request, const Json& recorded, const std::vector<Blob>& pictures) {
  static_cast<ControlSettings&>(request) = controls_from_json(recorded);
  const std::vector<PictureFile*> of_controls = control_pictures(request);
  if (pictures.empty() || pictures.size() < of_controls.size()) return;
  const size_t count = pictures.size() - of_controls.size();
  if (count > 0) request.references.emplace();
  for (size_t at = 0; at < count; ++at) {
    const Json::json_pointer name(str("/reference/", at));
    request.references->push_back(
        {recorded.contains(name) ? bare_text(recorded[name]) : "reference", pictures[at]});
  }
  for (size_t at = count; PictureFile * picture : of_controls) picture->bytes = pictures[at++];
}

bool has_all_references(const GalleryEntry& entry) {
  return !entry.references.empty() &&
         std::ranges::all_of(entry.references,
                             [](const fs::path& file) { return fs::exists(file); });
}

GalleryEntry entry_without_files(const GeneratedPicture& result, const QDateTime& created) {
  GalleryEntry entry{.key = key_for(result.png),
                     .settings = settings_to_json(result.request),
                     .created = created,
                     .automatic = result.automatic};
  QBuffer thumbnail(&entry.thumbnail);
  flattened(read_image({"result", result.png}))
      .scaled(kThumbnailSide, kThumbnailSide, Qt::KeepAspectRatio, Qt::SmoothTransformation)
      .save(&thumbnail, "jpeg", 85);
  return entry;
}

GalleryEntry write_to_gallery(const GeneratedPicture& result, const fs::path& folder,
                              const QDateTime& created) {
  GalleryEntry entry = entry_without_files(result, created);
  entry.input = store_input(result.request.image, folder);
  entry.mask = store_input(result.request.mask, folder);
  if (!lacks_control_picture(result.request)) {
    for (const PictureFile& reference : references_of(result.request))
      entry.references.push_back(store_input(reference, folder));
  }
  const std::string name =
      str(created.toString("HHmmss").toStdString(), "-", result.request.seed.value_or(0), "-",
          entry.key.substr(0, 8), ".png");
  entry.file =
      write_once(folder / created.date().toString(Qt::ISODate).toStdString() / name, result.png);
  return entry;
}

GeneratedPicture read_gallery_entry(const GalleryEntry& entry) {
  GeneratedPicture result{read_picture_file(entry.file).bytes, settings_from_json(entry.settings),
                          entry.automatic};
  complete_recorded_emphasis(result.request);
  // The prompt counts the references, so some of them are no better than none.
  std::vector<Blob> references;
  if (has_all_references(entry)) {
    for (const fs::path& file : entry.references)
      references.push_back(read_picture_file(file).bytes);
  }
  restore_references(result.request, entry.settings, references);
  if (!fs::exists(entry.input)) return result;
  result.request.image = {entry.settings.value("image", "input"),
                          read_picture_file(entry.input).bytes};
  if (fs::exists(entry.mask)) result.request.mask = read_picture_file(entry.mask);
  complete_recorded_mask_means(result.request);
  return result;
}

}  // namespace overpaint
