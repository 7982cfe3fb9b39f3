#pragma once

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "settings/settings.h"

namespace overpaint {

constexpr int kPresetVersion = 1;
constexpr int64_t kMaxBatchPictures = 100'000;
inline constexpr std::array kPresetJobs{"generate", "vary",  "enlarge",  "embed", "compile",
                                        "tune",     "train", "quantize", "select"};

/// One dimension of a sweep: a setting and its values. An empty value leaves the setting unset.
struct Axis {
  std::string name;
  Texts values;
  /// False for a plain list of pictures, prompts or sizes, which makes no comparison grid.
  bool is_swept = true;
};

struct Preset {
  std::string name;
  std::string description = {};
  std::string job = "generate";
  /// Texts or lists of texts, by flag name. Paths are absolute, except for the output template.
  Json settings = Json::object();
  /// The first axis changes slowest.
  std::vector<Axis> axes = {};
  /// The folder that the output template is relative to.
  fs::path output_root = fs::current_path();
  /// Warnings about parts of the YAML that are ignored or may be misread.
  Texts notices = {};
  /// The settings that the preset's keys may name.
  std::span<const Setting> declarations = all_settings();

  /// True for the jobs that make a batch of pictures.
  bool makes_pictures() const { return job == "generate" || job == "vary" || job == "enlarge"; }

  /// These two replace any earlier value or axis of the setting. A null value unsets it.
  void set(const std::string& setting, const Json& value);
  void set_axis(Axis axis);
  /// The request for the preset's job, with the output made absolute. The axes are left out, and
  /// pictures get only their paths.
  AnyRequest request() const;
};

/// `source` is a file, or the name of one of `listed_presets`. Each override is KEY=VALUE, with
/// paths relative to the working folder. Throws InputError with file, line and key.
Preset load_preset(const std::string& source, const Texts& overrides = {},
                   std::span<const Setting> declarations = all_settings());

/// The user's presets, and then the built-in ones.
std::vector<fs::path> listed_presets();
fs::path own_preset_folder();

/// The numbers from `from` to `to`, rounded so that 0.1 + 0.2 is written as 0.3.
Texts range_values(double from, double to, double step);

/// Throws InputError unless the setting can have that value.
void check_value(const Setting& setting, const std::string& text);

bool can_be_swept(const Setting& setting);
/// True if the setting also takes a list of values outside `sweep`.
bool is_swept_as_list(const Setting& setting);

std::string preset_yaml(const Preset& preset);

/// A JSON Schema, for editors.
Json preset_schema(std::span<const Setting> declarations = all_settings());

}  // namespace overpaint
