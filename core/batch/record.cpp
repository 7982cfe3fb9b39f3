#include "batch/record.h"

#include <QtEndian>

#include "base/content_hash.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "base/system.h"
#include "media/formats/formats.h"
#include "settings/controls.h"

namespace overpaint {
namespace {

using namespace std::string_view_literals;

/// The record is a PNG's first chunk after the signature and the header.
constexpr int64_t kRecordOffset = 33;
constexpr std::string_view kRecordStart = "iTXtoverpaint-run\0\0\0\0\0"sv;
constexpr int kUpgradesVersion = 1;

std::string short_hash(const std::string& text) { return sha256_text(text).substr(0, 24); }

/// Empty if the PNG has no record.
std::string record_text_in_png(const fs::path& path) {
  const ReadOnlyFile file(path);
  uint32_t length = 0;
  file.read(kRecordOffset, &length, sizeof length);
  std::string text(std::min<int64_t>(qFromBigEndian(length), kMebibyte) + 4, '\0');
  file.read(kRecordOffset + 4, text.data(), std::ssize(text));
  return remove_prefix(text, kRecordStart) ? text : "";
}

Json keys_to_json(const OutputRecord& record) {
  return {{"key", record.key}, {"weight_names", record.weight_names}, {"weights", record.weights}};
}

OutputRecord keys_from_json(const Json& json) {
  return {.key = json.at("key"),
          .weight_names = json.at("weight_names"),
          .weights = json.at("weights")};
}

/// A ControlNet's name may also give its type, which stays among the inputs.
void move_control_files(const Request& request, Json& inputs, Json& names) {
  for (const char* list : {"control", "ip-adapter"}) {
    if (!inputs.contains(list)) continue;
    for (Json& record : inputs[list]) {
      for (const Setting& field : find_setting(list).fields) {
        if (field.path != PathKind::PathOrName) continue;
        names[list].push_back(record.value(field.name, Json()));
        record.erase(std::string(field.name));
      }
    }
  }
  for (size_t index = 0; const Record& control : request.controls.value_or(Records()))
    inputs["control"][index++]["type"] = control_type(control);
}

}  // namespace

std::optional<OutputRecord> OutputRecord::read(const fs::path& file,
                                               const KeyUpgrades& upgrades) try {
  if (std::error_code ignored; !fs::exists(file, ignored)) return std::nullopt;
  const std::string text =
      file.extension() == ".json" ? read_file(file, kMebibyte) : record_text_in_png(file);
  if (text.empty()) return std::nullopt;
  const Json json = parse_json(text, "a record");
  OutputRecord record;
  if (json.at("version") == 1) {
    record.old_key = json.at("key");
    upgrades.apply_to(record);
  } else {
    record = keys_from_json(json);
  }
  if (json.contains("latents_crc32"))
    record.latents_checksum = json["latents_crc32"].get<uint32_t>();
  record.settings = json.at("settings").get<Json::object_t>();
  return record;
} catch (const InputError&) {
  return std::nullopt;
} catch (const Json::exception&) {
  return std::nullopt;
}

std::string OutputRecord::text() const {
  Json json = keys_to_json(*this);
  json.update({{"version", kVersion}, {"settings", settings}});
  if (latents_checksum) json["latents_crc32"] = *latents_checksum;
  return json_text(json);
}

std::string OutputRecord::added_to_png(std::string png) const {
  return with_png_chunk(std::move(png), std::string(kRecordStart) + text());
}

bool OutputRecord::has_inputs_of(const BatchItem& item) const {
  return key.empty() ? old_key == item.old_key : key == item.key;
}

bool OutputRecord::is_for(const BatchItem& item) const {
  if (!has_inputs_of(item)) return false;
  // The old key includes the names of the weights.
  if (key.empty()) return true;
  if (weights.empty() || item.weights.empty()) return weight_names == item.weight_names;
  return weights == item.weights;
}

void set_keys(BatchItem& item, const std::vector<Axis>& axes) {
  Json inputs = settings_to_json(item.request);
  for (const Setting& setting : all_settings()) {
    const bool is_swept = std::ranges::count(axes, setting.name, &Axis::name) > 0;
    const bool is_irrelevant =
        setting.scope == Scope::Engine && !is_swept && !setting.name.ends_with("dtype");
    if (is_irrelevant || setting.scope == Scope::Job) inputs.erase(std::string(setting.name));
  }
  item.old_key = short_hash(
      str(json_text(inputs), item.image.filename(), file_stamp(item.image), file_stamp(item.mask)));
  Json names = Json::object();
  for (const char* name : {"model", "text-encoder", "vae", "overlay", "lora", "embedding",
                           "refiner", "interposer", "upscaler", "hires-upscaler"}) {
    // A filter has no weights that would tell it from another.
    if (inputs.contains(name) && std::string_view(name).ends_with("upscaler") &&
        is_resize_filter(bare_text(inputs[name])))
      continue;
    if (inputs.contains(name)) names[name] = inputs[name];
    inputs.erase(name);
  }
  move_control_files(item.request, inputs, names);
  item.weight_names = short_hash(json_text(names));
  try {
    if (!item.image.empty()) inputs["image"] = content_hash(item.image);
    if (!item.mask.empty()) inputs["mask"] = content_hash(item.mask);
    for (const PictureInRequest& picture : pictures_of(item.request))
      inputs[Json::json_pointer("/" + picture.key)] = content_hash(picture.file->name);
    item.key = short_hash(json_text(inputs));
  } catch (const Error& error) {
    if (item.problem.empty()) item.problem = error.what();
  }
}

KeyUpgrades::KeyUpgrades(const fs::path& folder) : file_(folder / ".overpaint-keys.json") {
  if (file_stamp(file_).empty()) return;
  try {
    const Json json = parse_json(read_file(file_, kGibibyte), "the keys");
    for (const auto& [old_key, keys] : json.at("outputs").items())
      records_[old_key] = keys_from_json(keys);
  } catch (const std::exception&) {
    records_.clear();
  }
}

void KeyUpgrades::apply_to(OutputRecord& record) const {
  const auto found = records_.find(record.old_key);
  if (found == records_.end()) return;
  record.key = found->second.key;
  record.weight_names = found->second.weight_names;
  record.weights = found->second.weights;
}

void KeyUpgrades::add(const std::string& old_key, const BatchItem& item) {
  OutputRecord& record = records_[old_key];
  if (!record.key.empty() && (!record.weights.empty() || item.weights.empty())) return;
  record = {.key = item.key, .weight_names = item.weight_names, .weights = item.weights};
  has_changed_ = true;
}

void KeyUpgrades::save() const {
  if (!has_changed_) return;
  Json outputs = Json::object();
  for (const auto& [old_key, record] : records_) outputs[old_key] = keys_to_json(record);
  write_file(file_, json_file_text({{"version", kUpgradesVersion}, {"outputs", outputs}}));
}

}  // namespace overpaint
