#pragma once

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "settings/settings.h"

namespace overpaint {

constexpr int kPresetVersion = 1;
constexpr int64_t kMostBatchPictures = 100'000;
inline constexpr std::array kPresetJobs{"generate", "vary", "enlarge", "embed",
                                        "compile",  "tune", "train"};

/// The values that a setting takes in turn. An empty one leaves it unset.
struct Axis {
  std::string name;
  Texts values;
  /// Lists of pictures and prompts are axes too, but make no comparison grid.
  bool is_swept = true;
};

struct Preset {
  std::string name;
  std::string description = {};
  std::string job = "generate";
  /// By flag name, as text or lists of text. Paths are absolute, but for the output's template.
  Json settings = Json::object();
  /// The first changes slowest.
  std::vector<Axis> axes = {};
  /// What the output is relative to.
  fs::path output_root = fs::current_path();
  /// A sentence on each thing in its files that is not used as its writer may expect.
  Texts notices = {};
  /// The settings that its keys may name.
  std::span<const Setting> declarations = all_settings();

  /// True for the jobs that make a batch of pictures.
  bool makes_pictures() const { return job == "generate" || job == "vary" || job == "enlarge"; }

  /// Each takes the place of whatever the preset said of that setting.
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

/// The user's own, and then those that ship.
std::vector<fs::path> listed_presets();
fs::path own_preset_folder();

/// The numbers from `from` to `to`, free of the rounding that adding up would leave.
Texts range_values(double from, double to, double step);

/// Throws InputError unless the setting can have that value.
void check_value(const Setting& setting, const std::string& text);

bool can_be_swept(const Setting& setting);
/// Whether a list under its own key is swept.
bool is_swept_as_list(const Setting& setting);

std::string preset_yaml(const Preset& preset);

/// A JSON Schema, for editors.
Json preset_schema(std::span<const Setting> declarations = all_settings());

}  // namespace overpaint
