#include "media/hires_parameters.h"

#include <cmath>
#include <map>

#include "base/strings.h"
#include "media/parameters.h"

namespace overpaint {
namespace {

/// Our name of a filter or of a published file, and A1111's. The first of equals is written.
const ParameterPairs& upscaler_names() {
  static const ParameterPairs names{{"latent", "Latent"},
                                    {"latent", "Latent (antialiased)"},
                                    {"latent-bicubic", "Latent (bicubic)"},
                                    {"latent-bicubic-antialiased", "Latent (bicubic antialiased)"},
                                    {"latent-nearest", "Latent (nearest)"},
                                    {"latent-nearest-exact", "Latent (nearest-exact)"},
                                    {"lanczos", "Lanczos"},
                                    {"lanczos", "None"},
                                    {"RealESRGAN_x4plus", "R-ESRGAN 4x+"},
                                    {"RealESRGAN_x4plus_anime_6B", "R-ESRGAN 4x+ Anime6B"},
                                    {"RealESRGAN_x2plus", "R-ESRGAN 2x+"},
                                    {"realesr-general-x4v3", "R-ESRGAN General 4xV3"},
                                    {"realesr-general-wdn-x4v3", "R-ESRGAN General WDN 4xV3"},
                                    {"realesr-animevideov3", "R-ESRGAN AnimeVideo"}};
  return names;
}

void take_upscaler(Provenance& found, const std::string& key, const std::string& name) {
  if (name == "Nearest") return found.pass_over(key, name);
  found.take("hires-upscaler", upscaler_named(name), key);
}

/// A side of 0 follows from the other side and the first pass's shape.
void take_size(Provenance& found, const std::string& key, std::string text) {
  const Size first = found.settings.size.value_or(Size{1, 1});
  const auto other_side = [&](int along, int across) {
    return str(std::floor(parse_number(text).value_or(0) * along / across));
  };
  if (remove_prefix(text, "0x")) {
    text = other_side(first.width, first.height) + "x" + text;
  } else if (remove_suffix(text, "x0")) {
    text += "x" + other_side(first.height, first.width);
  }
  found.take("hires-size", text, key);
}

/// The names are read as the first pass's are.
void take_sampling(Provenance& found, const char* setting, const std::string& key,
                   const std::string& name) {
  if (name.starts_with("Use same")) return;
  Provenance own;
  own.take_foreign(setting, name, key);
  if (own.settings.sampler) found.settings.hires_sampler = own.settings.sampler;
  if (own.settings.schedule) found.settings.hires_schedule = own.settings.schedule;
  if (!own.not_honoured.empty()) found.pass_over(key, name);
}

}  // namespace

std::string upscaler_named(const std::string& a1111_name) {
  const auto known =
      std::ranges::find(upscaler_names(), a1111_name, &ParameterPairs::value_type::second);
  return known == upscaler_names().end() ? a1111_name : known->first;
}

ParameterPairs hires_parameters(const Request& request) {
  ParameterPairs pairs;
  if (!request.has_second_pass()) return pairs;
  pairs.emplace_back("Denoising strength",
                     exact_text(request.hires_strength.value_or(kUsualHiresStrength)));
  if (request.strength) pairs.emplace_back("First pass strength", exact_text(*request.strength));
  if (request.hires_scale) pairs.emplace_back("Hires upscale", exact_text(*request.hires_scale));
  if (request.hires_size) pairs.emplace_back("Hires resize", request.hires_size->text());
  if (request.hires_steps) pairs.emplace_back("Hires steps", str(*request.hires_steps));
  if (request.hires_upscaler) {
    const std::string name = model_label(*request.hires_upscaler);
    const auto known =
        std::ranges::find(upscaler_names(), name, &ParameterPairs::value_type::first);
    pairs.emplace_back("Hires upscaler", known == upscaler_names().end() ? name : known->second);
  }
  if (request.hires_sampler)
    pairs.emplace_back("Hires sampler", a1111_label(*request.hires_sampler, request));
  if (request.hires_schedule)
    pairs.emplace_back("Hires schedule type", a1111_label(*request.hires_schedule, request));
  if (request.hires_guidance)
    pairs.emplace_back("Hires CFG Scale", exact_text(*request.hires_guidance));
  if (request.hires_prompt) pairs.emplace_back("Hires prompt", *request.hires_prompt);
  if (request.hires_negative) pairs.emplace_back("Hires negative prompt", *request.hires_negative);
  return pairs;
}

bool take_hires_pair(Provenance& found, const std::string& key, const std::string& value) {
  static const std::map<std::string, const char*> settings{
      {"Denoising strength", "hires-strength"},
      {"First pass strength", "strength"},
      {"Hires upscale", "hires-scale"},
      {"Hires steps", "hires-steps"},
      {"Hires CFG Scale", "hires-guidance"},
      {"Hires prompt", "hires-prompt"},
      {"Hires negative prompt", "hires-negative"},
      {"Hires scale", "hires-scale"}};
  // stable-diffusion.cpp has the upscaler's name under "Hires upscale".
  if (key == "Hires upscaler" || (key == "Hires upscale" && !parse_number(value))) {
    take_upscaler(found, key, value);
  } else if (key == "Hires resize") {
    if (value != "0x0") take_size(found, key, value);
  } else if (key == "Hires sampler" || key == "Hires schedule type") {
    take_sampling(found, key == "Hires sampler" ? "sampler" : "schedule", key, value);
  } else if (settings.contains(key)) {
    if (key != "Hires steps" || value != "0") found.take(settings.at(key), value, key);
  } else {
    return key.starts_with("Hires ") && value.starts_with("Use same");
  }
  if (found.settings.hires_size) found.settings.hires_scale.reset();
  return true;
}

}  // namespace overpaint
