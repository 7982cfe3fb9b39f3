#include "batch/recipe_preset.h"

#include <QImage>
#include <algorithm>
#include <limits>

#include "base/errors.h"
#include "media/parameters.h"
#include "media/picture.h"
#include "media/provenance.h"
#include "settings/controls.h"
#include "settings/recipes.h"

namespace overpaint {
namespace {

struct FinishedPicture {
  Request made_with;
  Size size;
};

FinishedPicture read_finished_picture(const std::optional<PictureFile>& picture,
                                      const Request& overrides, Texts& notices) {
  if (!picture) throw InputError("The job needs a picture to start from.");
  const PictureFile file = picture->bytes ? *picture : read_picture_file(picture->name);
  const fs::path path = file.name;
  const QImage image = read_image(file);
  Provenance found = read_provenance(file, image);
  if (found.tool.empty()) {
    throw InputError("The picture ", path,
                     " does not record how it was made: repaint it with generate --image.");
  }
  if (!found.settings.model && !overrides.model)
    throw InputError("The picture ", path, " does not record its model: give a model.");
  // Another tool does not say which picture a control had, or how its hint was made.
  if (found.tool != "Overpaint") {
    for (const auto& [name, records] : kControlLists) {
      for (const Record& record :
           std::exchange(found.settings.*records, std::nullopt).value_or(Records()))
        found.pass_over("ControlNet", record.value_or<std::string>("file", name));
    }
  }
  if (!found.not_honoured.empty())
    notices.push_back(
        str("These recorded settings are not followed: ", join(found.not_honoured, "; "), "."));
  const Json recorded = settings_to_json(found.settings);
  const Json given = settings_to_json(overrides);
  for (const auto& [name, value] : recorded.items()) {
    const Setting& setting = find_setting(name);
    const PathKind kind = (setting.fields.empty() ? setting : setting.fields.front()).path;
    if (kind != PathKind::PathOrName || given.contains(name) || value == kStarterModel ||
        is_resize_filter(bare_text(value)))
      continue;
    notices.push_back(str("The picture records its ", name, " by name alone, as ", json_text(value),
                          ". If that is not found, give its path as ", name, "."));
  }
  return {found.settings, {image.width(), image.height()}};
}

}  // namespace

Request recipe_request(const VaryRequest& recipe, Texts& notices) {
  const Request made_with = read_finished_picture(recipe.picture, recipe, notices).made_with;
  Request request = vary(recipe, made_with);
  const auto require = [&](bool is_present, const char* problem) {
    if (!is_present) throw InputError("The picture ", fs::path(recipe.picture->name), problem);
  };
  require(request.seed.has_value(), " does not record its seed: give a seed.");
  // A picture records these settings only if there was an image, or a mask, for them to act on.
  require(request.image || (!made_with.strength && !made_with.noise_level),
          " was painted over an image that it does not hold: give that image.");
  require(request.mask || !made_with.mask_area,
          " was painted with a mask that it does not hold: give that mask.");
  require(request.references || !made_with.reference_size,
          " was painted from references that it does not hold: give those references.");
  require_control_pictures(request);
  if (made_with.mask_area) complete_recorded_mask_means(request);
  return request;
}

Request recipe_request(const EnlargeRequest& recipe, Texts& notices) {
  auto [made_with, size] = read_finished_picture(recipe.picture, recipe, notices);
  keep_input_as_hint(made_with);
  for (const ControlList& each : kControlLists) {
    std::optional<Records>& list = made_with.*each.records;
    if (!list || std::erase_if(*list, lacks_picture) == 0) continue;
    if (list->empty()) list.reset();
    notices.emplace_back(
        "The picture does not hold the pictures of its controls or regions, so those are left "
        "out.");
  }
  return enlarge(recipe, made_with, size);
}

Preset expand_recipe(Preset preset) {
  if (preset.job != "vary" && preset.job != "enlarge") return preset;
  AnyRequest recipe = preset.request();
  // A swept setting overrides the picture's too. The recipe gets its lowest value, because the
  // lowest strength needs the most steps. A strength of 0 runs none.
  const auto as_number = [](const std::string& text) {
    const double number = parse_number(text).value_or(0);
    return number == 0 ? std::numeric_limits<double>::max() : number;
  };
  for (const auto& [name, values, is_swept] : preset.axes) {
    const std::string& lowest = *std::ranges::min_element(values, {}, as_number);
    if (!lowest.empty()) find_setting(name).assign_without_loading(recipe, lowest);
  }
  const Json settings = settings_to_json(
      preset.job == "vary" ? recipe_request(std::get<VaryRequest>(recipe), preset.notices)
                           : recipe_request(std::get<EnlargeRequest>(recipe), preset.notices));
  preset.job = "generate";
  preset.settings.erase("picture");
  preset.settings.erase("scale");
  for (const auto& [name, value] : settings.items()) {
    if (std::ranges::count(preset.axes, name, &Axis::name) == 0) preset.settings[name] = value;
  }
  return preset;
}

}  // namespace overpaint
