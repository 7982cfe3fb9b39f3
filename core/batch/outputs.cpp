#include "batch/outputs.h"

#include <QtEndian>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "base/system.h"

namespace overpaint {
namespace {

using namespace std::string_view_literals;

/// After the signature and the header chunk.
constexpr int64_t kNoteOffset = 33;
constexpr std::string_view kNoteStart = "iTXtoverpaint-run\0\0\0\0\0"sv;

bool saves(const BatchItem& item, const char* what) {
  return std::ranges::count(item.request.saved.value_or(Texts{"pictures"}), what) > 0;
}

fs::path with_extension(const BatchItem& item, const char* extension) {
  return fs::path(item.output).replace_extension(extension);
}

std::string big_endian(uint32_t number) { return little_endian<4>(qToBigEndian(number)); }

[[noreturn]] void refuse_to_overwrite(const fs::path& path) {
  throw InputError("The file ", path,
                   " holds other work: move it, choose another output, or set overwrite.");
}

std::string with_note(std::string png, const Json& note) {
  const std::string chunk = std::string(kNoteStart) + json_text(note);
  return png.insert(kNoteOffset,
                    big_endian(chunk.size() - 4) + chunk + big_endian(crc32_of(chunk)));
}

std::optional<Json> note_in(const fs::path& path) try {
  if (std::error_code ignored; !fs::exists(path, ignored)) return std::nullopt;
  std::string text;
  if (path.extension() == ".json") {
    text = read_file(path, kMebibyte);
  } else {
    const ReadOnlyFile file(path);
    uint32_t length = 0;
    file.read(kNoteOffset, &length, sizeof length);
    text.resize(std::min<int64_t>(qFromBigEndian(length), kMebibyte) + 4);
    file.read(kNoteOffset + 4, text.data(), std::ssize(text));
    if (!remove_prefix(text, kNoteStart)) return std::nullopt;
  }
  const Json note = parse_json(text, "a note");
  return note.is_object() && note.contains("key") ? std::optional(note) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

std::vector<fs::path> files_of(const BatchItem& item) {
  std::vector<fs::path> files;
  if (saves(item, "latents")) files.push_back(with_extension(item, ".latent"));
  if (saves(item, "metadata") || !saves(item, "pictures"))
    files.push_back(with_extension(item, ".json"));
  if (saves(item, "pictures")) files.push_back(item.output);
  return files;
}

std::optional<Json> finished_settings(const BatchItem& item) {
  const std::vector<fs::path> files = files_of(item);
  const std::optional<Json> note = note_in(files.back());
  if (!note || note->at("key") != item.key ||
      !std::ranges::all_of(files, [](const fs::path& file) { return fs::exists(file); }))
    return std::nullopt;
  return note->value("settings", Json::object());
}

void check_way_is_clear(const BatchItem& item) {
  for (const fs::path& file : files_of(item)) {
    std::error_code ignored;
    const bool is_input =
        fs::equivalent(file, item.image, ignored) || fs::equivalent(file, item.mask, ignored);
    if (is_input)
      throw InputError("The output ", file,
                       " would overwrite the picture that is being repainted, or its mask.");
    if (item.request.overwrite == true || file.extension() == ".latent" ||
        !fs::exists(file, ignored))
      continue;
    if (note_in(file).value_or(Json{{"key", ""}}).at("key") != item.key) refuse_to_overwrite(file);
  }
}

void save_outputs(const BatchItem& item, const std::string& png, const std::string& latents,
                  const Request& resolved) {
  check_way_is_clear(item);
  make_folder(item.output.parent_path());
  Json settings = settings_to_json(resolved);
  std::erase_if(settings.get_ref<Json::object_t&>(),
                [](const auto& entry) { return find_setting(entry.first).scope == Scope::Job; });
  // Like the parameters, a picture's note does not give the user's folders away.
  Json shared = settings;
  for (auto& [name, values] : shared.get_ref<Json::object_t&>()) {
    for (Json& value : values) {
      if (name != "prompt" && name != "negative" && value.is_string() &&
          contains(value.get<std::string>(), "/"))
        value = fs::path(value.get<std::string>()).filename().string();
    }
  }
  for (const fs::path& file : files_of(item)) {
    if (file.extension() == ".json") {
      write_file(file,
                 json_text({{"version", 1}, {"key", item.key}, {"settings", settings}}) + "\n");
    } else if (file.extension() != ".latent") {
      write_file(file, with_note(png, {{"version", 1}, {"key", item.key}, {"settings", shared}}));
    } else if (item.request.overwrite != true && fs::exists(file) &&
               read_file(file, kGibibyte) != latents) {
      refuse_to_overwrite(file);
    } else {
      write_file(file, latents);
    }
  }
}

}  // namespace overpaint
