#include "batch/outputs.h"

#include <list>

#include "base/atomic_file.h"
#include "base/bytes.h"
#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint {
namespace {

bool saves(const BatchItem& item, const char* what) {
  return std::ranges::count(item.request.saved.value_or(Texts{"pictures"}), what) > 0;
}

fs::path with_extension(const BatchItem& item, const char* extension) {
  return fs::path(item.output).replace_extension(extension);
}

[[noreturn]] void refuse_to_overwrite(const fs::path& path) {
  throw InputError("The file ", path,
                   " holds other work: move it, choose another output, or set overwrite.");
}

/// False for a .latent or a .json that is missing, or that other work has replaced.
bool belongs_to_picture(const fs::path& file, const OutputRecord& record, const BatchItem& item) {
  if (file_stamp(file).empty()) return false;
  if (file.extension() == ".latent") {
    return !record.latents_checksum ||
           *record.latents_checksum == crc32_of(read_file(file, kGibibyte));
  }
  return OutputRecord::read(file, *item.upgrades).value_or(record).is_for(item);
}

/// Cuts each path down to its file name, so that a shared picture does not reveal the user's
/// folders.
Json without_folders(Json value) {
  if (value.is_string()) return fs::path(value.get<std::string>()).filename().string();
  if (!value.is_structured()) return value;
  for (const auto& entry : value.items()) {
    if (entry.key() != "prompt" && entry.key() != "negative")
      entry.value() = without_folders(entry.value());
  }
  return value;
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

std::optional<OutputRecord> finished_record(const BatchItem& item) {
  std::vector<fs::path> files = files_of(item);
  std::optional<OutputRecord> record = OutputRecord::read(files.back(), *item.upgrades);
  if (!record || !record->is_for(item)) return std::nullopt;
  files.pop_back();
  for (const fs::path& file : files) {
    if (!belongs_to_picture(file, *record, item)) return std::nullopt;
  }
  return record;
}

void check_weights_are_the_same(const BatchItem& item) {
  if (item.request.overwrite == true) return;
  const fs::path file = files_of(item).back();
  const std::optional<OutputRecord> record = OutputRecord::read(file, *item.upgrades);
  if (!record || !record->has_inputs_of(item) || record->is_for(item)) return;
  throw InputError("The file ", file,
                   " holds other work, made with other weights than the model and its additions "
                   "have now: put those back, choose another output, or set overwrite.");
}

void check_way_is_clear(const BatchItem& item) {
  check_folder_writable(item.output.parent_path());
  check_weights_are_the_same(item);
  std::vector<fs::path> inputs{item.image, item.mask};
  for (const PictureInRequest& input : pictures_of(item.request))
    inputs.emplace_back(input.file->name);
  for (const fs::path& file : files_of(item)) {
    std::error_code ignored;
    const auto is_file = [&](const fs::path& input) {
      return fs::equivalent(file, input, ignored);
    };
    if (std::ranges::any_of(inputs, is_file))
      throw InputError("The output ", file,
                       " would overwrite the picture that is being repainted, or its mask.");
    if (item.request.overwrite != true && file.extension() != ".latent" &&
        fs::exists(file, ignored)) {
      const std::optional<OutputRecord> record = OutputRecord::read(file, *item.upgrades);
      if (!record || !record->is_for(item)) refuse_to_overwrite(file);
    }
    if (fs::exists(file.parent_path(), ignored)) check_writable(file);
  }
}

void save_outputs(const BatchItem& item, const std::string& png, const std::string& latents,
                  const Request& resolved) {
  check_way_is_clear(item);
  make_folder(item.output.parent_path());
  OutputRecord record{.key = item.key,
                      .weight_names = item.weight_names,
                      .weights = item.weights,
                      .settings = settings_to_json(resolved)};
  std::erase_if(record.settings.get_ref<Json::object_t&>(),
                [](const auto& entry) { return find_setting(entry.first).scope == Scope::Job; });
  if (saves(item, "latents")) record.latents_checksum = crc32_of(latents);
  std::list<AtomicFile> drafts;
  for (const fs::path& file : files_of(item)) {
    AtomicFile& draft = drafts.emplace_back(file);
    if (file.extension() == ".json") {
      draft.write(record.text() + "\n");
    } else if (file.extension() != ".latent") {
      OutputRecord embedded = record;
      embedded.settings = without_folders(record.settings);
      draft.write(embedded.added_to_png(png));
    } else if (item.request.overwrite != true && fs::exists(file) &&
               read_file(file, kGibibyte) != latents) {
      refuse_to_overwrite(file);
    } else {
      draft.write(latents);
    }
    draft.sync();
  }
  for (AtomicFile& draft : drafts) draft.commit();
}

}  // namespace overpaint
