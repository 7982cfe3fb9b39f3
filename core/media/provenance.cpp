#include "media/provenance.h"

#include <QImage>
#include <map>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "media/exif.h"
#include "media/other_tools.h"
#include "media/parameters.h"
#include "media/picture.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

/// "dpmpp2msde" for both "DPM++ 2M SDE" and "k_dpmpp_2m_sde".
std::string essence(std::string_view name) {
  std::string text = lower_case(name);
  for (const char* prefix : {"k_", "sample_"}) remove_prefix(text, prefix);
  for (const char* suffix : {"_gpu", "_bh2"}) remove_suffix(text, suffix);
  replace_first(text, "++", "pp");
  replace_first(text, "ancestral", "a");
  if (remove_suffix(text, "_k")) text += "karras";
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '_'; });
  return text;
}

std::optional<std::string> choice_like(const char* setting, const std::string& wanted) {
  for (const std::string_view choice : find_setting(setting).choices) {
    if (essence(choice) == wanted) return std::string(choice);
  }
  return std::nullopt;
}

}  // namespace

void Provenance::take(std::string_view setting, const std::string& text,
                      const std::string& key) try {
  find_setting(setting).assign(settings, text);
} catch (const InputError&) {
  pass_over(key, text);
}

void Provenance::pass_over(const std::string& key, const std::string& value) {
  constexpr size_t kMostListed = 100;
  const QString brief = QString::fromStdString(value).left(80);
  if (not_honoured.size() < kMostListed) not_honoured.push_back(key + ": " + brief.toStdString());
}

void Provenance::take_sampler(const std::string& name) {
  std::string sampler = essence(name);
  for (const char* schedule : {"karras", "exponential"}) {
    if (remove_suffix(sampler, schedule)) settings.schedule = schedule;
  }
  settings.sampler = choice_like("sampler", sampler);
  if (!settings.sampler) pass_over("Sampler", name);
}

void Provenance::take_schedule(const std::string& name) {
  const std::string schedule = essence(name);
  if (schedule == "automatic") return;
  const bool is_uniform = schedule == "uniform" || schedule == "normal" || schedule == "discrete";
  settings.schedule = is_uniform ? "linspace" : choice_like("schedule", schedule);
  if (!settings.schedule) pass_over("Schedule", name);
}

Provenance read_provenance(const PictureFile& file, const QImage& image) try {
  const auto text = [&](const char* key) { return image.text(key).toStdString(); };
  Exif exif = read_exif(*file.bytes);
  const std::string parameters =
      text("parameters").empty() ? exif.user_comment : text("parameters");
  if (parameters.starts_with("{\"") && parameters.ends_with('}')) return read_fooocus(parameters);
  if (Provenance found = read_parameters(parameters); !found.tool.empty()) return found;
  if (text("prompt").starts_with('{')) return read_comfyui(text("prompt"));
  if (remove_prefix(exif.camera_model, "prompt:")) return read_comfyui(exif.camera_model);
  if (!text("invokeai_metadata").empty()) return read_invokeai(text("invokeai_metadata"));
  if (!text("sd-metadata").empty()) return read_invokeai_2(text("sd-metadata"));
  if (!text("Dream").empty()) return read_dream(text("Dream"));
  return {};
} catch (const InputError& error) {
  return {.tool = "", .not_honoured = {error.what()}};
}

Json describe_picture(const PictureFile& file) {
  const QImage image = read_image(file);
  const Provenance found = read_provenance(file, image);
  return {{"size", Size{image.width(), image.height()}.text()},
          {"tool", found.tool.empty() ? Json() : Json(found.tool)},
          {"settings", settings_to_json(found.settings)},
          {"not_honoured", found.not_honoured}};
}

}  // namespace overpaint
