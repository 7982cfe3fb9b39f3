#include "settings/controls.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/files.h"
#include "settings/settings.h"

namespace overpaint {

std::string control_label(const std::string& file) {
  const fs::path path = (fs::path(file) / "").parent_path();
  std::error_code ignored;
  if (!path.is_absolute() && !fs::exists(path, ignored)) return file;
  const std::string stem = path.stem();
  const fs::path folder = fs::absolute(path).parent_path().filename();
  if (stem == "diffusion_pytorch_model" || stem == "diffusion_pytorch_model.fp16") return folder;
  if (stem == "model" || contains(stem, "pytorch_model")) return folder / stem;
  return fs::is_directory(path, ignored) ? path.filename() : path.stem();
}

std::string control_type_of_name(const std::string& file) {
  static const std::vector<std::pair<const char*, const char*>> signs{
      {"union", "union"},       {"promax", "union"},      {"canny", "canny"},
      {"lineart", "lineart"},   {"scribble", "scribble"}, {"sketch", "scribble"},
      {"softedge", "scribble"}, {"_hed", "scribble"},     {"edges", "canny"},
      {"mlsd", "canny"},        {"depth", "depth"},       {"openpose", "pose"},
      {"normal", "normal"},     {"_seg", "segments"},     {"_tile", "tile"},
      {"-tile", "tile"},        {"inpaint", "repaint"}};
  const std::string name = lower_case(control_label(file));
  for (const auto& [sign, type] : signs) {
    if (contains(name, sign)) return type;
  }
  return "";
}

std::string control_type(const Record& control) {
  if (const auto* type = control.find<std::string>("type")) return *type;
  std::string preprocessor = control.value_or<std::string>("preprocess", "none");
  if (preprocessor != "none" && preprocessor != "drawing") return preprocessor;
  std::string named = control_type_of_name(*control.find<std::string>("file"));
  if (!named.empty() && named != "union") return named;
  return preprocessor == "drawing" ? "scribble" : "";
}

std::string preprocessor_of(const Record& control) {
  const std::string type = control_type(control);
  const bool takes_lines = type == "canny" || type == "lineart" || type == "scribble";
  return control.value_or<std::string>("preprocess", takes_lines ? "drawing" : "none");
}

PreprocessRequest preprocess_request(const Record& control) {
  PreprocessRequest request;
  request.kind = preprocessor_of(control);
  request.low = control.value_or("low", kUsualCannyLow);
  request.high = control.value_or("high", kUsualCannyHigh);
  request.model = control.value_or<std::string>("depth-model", kUsualDepthModel);
  return request;
}

Request controls_alone(const ControlSettings& settings) {
  Request request;
  static_cast<ControlSettings&>(request) = settings;
  return request;
}

bool same_controls(const ControlSettings& first, const ControlSettings& second) {
  Request one = controls_alone(first);
  Request other = controls_alone(second);
  return settings_to_json(one) == settings_to_json(other) &&
         std::ranges::equal(control_pictures(one), control_pictures(other), same_bytes,
                            &PictureFile::bytes, &PictureFile::bytes);
}

std::vector<PictureFile*> control_pictures(ControlSettings& settings) {
  std::vector<PictureFile*> pictures;
  for (const auto& [name, list] : kControlLists) {
    if (!(settings.*list)) continue;
    for (Record& record : *(settings.*list)) {
      for (auto& [field, value] : record.fields) {
        if (auto* picture = std::get_if<PictureFile>(&value)) pictures.push_back(picture);
      }
    }
  }
  return pictures;
}

ControlSettings controls_from_json(const Json& settings) {
  Request request;
  for (const auto& [name, list] : kControlLists) {
    if (settings.contains(name)) read_settings_with_paths({{name, settings[name]}}, request);
  }
  return static_cast<ControlSettings&>(request);
}

void remove_control_pictures(ControlSettings& settings) {
  settings.regions.reset();
  for (const auto& [name, list] : kControlLists) {
    if (!(settings.*list)) continue;
    for (Record& record : *(settings.*list))
      std::erase_if(record.fields, [](const auto& field) {
        return std::holds_alternative<PictureFile>(field.second);
      });
  }
}

void keep_input_as_hint(Request& request) {
  if (!request.controls) return;
  for (Record& control : *request.controls) {
    const std::string preprocessor = preprocessor_of(control);
    const std::string type = control_type(control);
    if ((preprocessor == "none" || preprocessor == "drawing") && type != "tile" &&
        type != "repaint")
      control.fields.emplace("image", request.image.value_or(PictureFile{"image", nullptr}));
  }
}

bool lacks_picture(const Record& record) {
  return std::ranges::any_of(record.fields, [](const auto& field) {
    const auto* picture = std::get_if<PictureFile>(&field.second);
    return picture && !picture->bytes;
  });
}

bool lacks_control_picture(ControlSettings settings) {
  return std::ranges::any_of(control_pictures(settings),
                             [](const PictureFile* picture) { return !picture->bytes; });
}

void require_control_pictures(const ControlSettings& settings) {
  for (const auto& [name, list] : kControlLists) {
    for (const Record& record : (settings.*list).value_or(Records())) {
      if (!lacks_picture(record)) continue;
      const fs::path label =
          record.value_or("prompt", control_label(record.value_or<std::string>("file", "")));
      throw InputError("The ", name, " ", label,
                       " was recorded without its picture or its mask: give it that.");
    }
  }
}

}  // namespace overpaint
