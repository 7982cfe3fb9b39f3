#include "settings/recipes.h"

#include <cmath>
#include <regex>

#include "base/errors.h"
#include "settings/controls.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

Request overridden(const Request& overrides, Request base) {
  if (overrides.hires_scale) base.hires_size.reset();
  if (overrides.hires_size) base.hires_scale.reset();
  Request request = overrides;
  fill_unset(request, base);
  return request;
}

/// A second pass runs with the LoRAs of the first prompt, whatever its own prompt names.
std::string with_lora_tags_of(const std::string& first, const std::string& second) {
  static const std::regex tag(" ?<(lora|lyco):[^>]{1,1000}>", std::regex::icase);
  std::string prompt = std::regex_replace(second, tag, "");
  for (std::sregex_iterator match(first.begin(), first.end(), tag), end; match != end; ++match)
    prompt += match->str();
  return prompt;
}

}  // namespace

Request vary(const VaryRequest& recipe, Request made_with) {
  if (recipe.variation_strength == 0.0)
    throw InputError("Variations need a variation-strength above 0.");
  made_with.variation_seed.reset();
  made_with.variation_strength = kDefaultVariationStrength;
  made_with.count = kDefaultVariationCount;
  Request request = overridden(recipe, made_with);
  if (only_enlarges(request))
    throw InputError("The picture was only enlarged, so it has no variations: vary the original.");
  return request;
}

Request enlarge(const EnlargeRequest& recipe, Request made_with, Size size) {
  const double strength = recipe.strength.value_or(kDefaultEnlargeStrength);
  if (strength < 0.01 && !only_enlarges(recipe))
    throw InputError("Enlarging needs a strength of at least 0.01, or 0 with an upscaler.");
  if (recipe.scale && recipe.size) throw InputError("Enlarging takes a scale or a size, not both.");
  if (recipe.image) throw InputError("Enlarging repaints the picture itself, and takes no image.");

  keep_input_as_hint(made_with);
  // These settings were about the earlier input, which the finished picture replaces.
  made_with.mask.reset();
  made_with.references.reset();
  made_with.reference_size.reset();
  made_with.mask_area = made_with.fit = made_with.upscaler = made_with.mask_means = std::nullopt;
  if (made_with.hires_prompt)
    made_with.prompt = with_lora_tags_of(made_with.prompt.value_or(""), *made_with.hires_prompt);
  if (made_with.hires_negative) made_with.negative = made_with.hires_negative;
  remove_second_pass(made_with);
  made_with.mask_blur = made_with.mask_padding = std::nullopt;
  made_with.image = recipe.picture.value();
  made_with.strength = strength;
  // A share of a flow model's steps would replace nearly all of the picture.
  made_with.strength_means = "auto";
  // Only steps times strength of the steps run, and that must be at least one.
  if (strength > 0)
    made_with.steps =
        std::max(made_with.steps.value_or(1), static_cast<int>(std::ceil(1 / strength)) + 1);
  if (!recipe.size) {
    const double scale = recipe.scale.value_or(kDefaultEnlargeScale);
    const auto scaled = [scale](int side) { return static_cast<int>(std::lround(side * scale)); };
    find_setting("size").assign(made_with, Size{scaled(size.width), scaled(size.height)}.text());
  }
  return overridden(recipe, made_with);
}

}  // namespace overpaint
