#include "presets/preset.h"

#include <cmath>
#include <iomanip>

#include "base/errors.h"

namespace overpaint {

void Preset::set(const std::string& setting, const Json& value) {
  std::erase_if(axes, [&](const Axis& axis) { return axis.name == setting; });
  settings.erase(setting);
  if (setting == "prompt") settings.erase("prompt-file");
  if (setting == "prompt-file" && !value.is_null()) set("prompt", {});
  if (!value.is_null()) settings[setting] = value;
}

void Preset::set_axis(Axis axis) {
  const auto place = std::ranges::find(axes, axis.name, &Axis::name) - axes.begin();
  set(axis.name, {});
  axes.insert(axes.begin() + place, std::move(axis));
}

AnyRequest Preset::request() const {
  Json absolute = settings;
  if (settings.contains("output")) {
    const std::string output = settings["output"];
    absolute["output"] = (output_root / output).lexically_normal().string();
  }
  AnyRequest request = request_for_job(job);
  read_settings_with_paths(absolute, request);
  return request;
}

fs::path own_preset_folder() { return config_folder() / "presets"; }

std::vector<fs::path> listed_presets() {
  std::vector<fs::path> files;
  for (const fs::path& folder : {own_preset_folder(), resource_folder() / "presets"}) {
    const auto earlier = std::ssize(files);
    std::error_code none;
    for (const fs::path& file : fs::directory_iterator(folder, none)) {
      if (file.extension() == ".yaml" || file.extension() == ".yml") files.push_back(file);
    }
    std::sort(files.begin() + earlier, files.end());
  }
  return files;
}

Texts range_values(double from, double to, double step) {
  const double steps = std::floor(std::abs((to - from) / step) + 1e-9);
  if (step == 0 || (step < 0 && to > from))
    throw InputError("A step of ", step, " does not lead from ", from, " to ", to, ".");
  if (steps >= kMaxBatchPictures)
    throw InputError("The range has more values than the limit of ", kMaxBatchPictures, ".");
  if (std::max(std::abs(from), std::abs(to)) >= 1e12)
    throw InputError("A range takes numbers below a trillion: list larger ones.");
  Texts values;
  for (int index = 0; index <= steps; ++index) {
    const double value = from + std::copysign(step, to - from) * index;
    values.push_back(str(std::setprecision(13), std::abs(value) < 1e-13 ? 0 : value));
  }
  return values;
}

void check_value(const Setting& setting, const std::string& text) {
  if (!is_utf8(text))
    throw InputError("The text is not UTF-8: save the file again in that encoding.");
  Request trial;
  setting.assign_without_loading(trial, text);
}

bool can_be_swept(const Setting& setting) {
  return setting.scope != Scope::Job && setting.name != "count" && setting.name != "batch";
}

bool is_swept_as_list(const Setting& setting) {
  return setting.name == "image" || setting.name == "prompt" || setting.name == "size";
}

}  // namespace overpaint
