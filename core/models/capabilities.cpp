#include "models/capabilities.h"

#include <map>

namespace overpaint {

bool Capabilities::applies(std::string_view setting) const {
  static const std::map<Feature, std::set<std::string_view>> dependent_settings = {
      {Feature::Prompt, {"prompt", "prompt-syntax", "text-dtype", "hires-prompt"}},
      {Feature::Guidance,
       {"negative", "guidance", "guidance-rescale", "hires-negative", "hires-guidance"}},
      {Feature::ClipText, {"clip-skip", "embedding", "emphasis"}},
      {Feature::LanguageModel, {"text-encoder", "variant"}},
      {Feature::References, {"reference", "reference-size"}},
      {Feature::Lora, {"lora"}},
      {Feature::Vae,
       {"vae", "vae-tile", "vae-dtype", "eager-vae", "interposer", "preview-decoder"}},
      {Feature::Detection, {"family", "prediction"}},
      {Feature::Repainting,
       {"strength",      "strength-means", "mask",           "mask-blur",      "mask-area",
        "mask-padding",  "refiner",        "refiner-start",  "upscaler",       "mask-means",
        "hires-scale",   "hires-size",     "hires-upscaler", "hires-strength", "hires-steps",
        "hires-sampler", "hires-schedule", "hires-guidance", "hires-prompt",   "hires-negative"}},
      {Feature::Control, {"control", "ip-adapter", "region"}},
      {Feature::DeepCache, {"fast"}},
      {Feature::Upscaling, {"noise-level"}}};
  return std::ranges::all_of(dependent_settings, [&](const auto& entry) {
    return has(entry.first) || !entry.second.contains(setting);
  });
}

}  // namespace overpaint
