#include "models/capabilities.h"

#include <map>

namespace overpaint {

bool Capabilities::applies(std::string_view setting) const {
  static const std::map<Feature, std::set<std::string_view>> dependent_settings = {
      {Feature::Prompt, {"prompt", "prompt-syntax", "text-dtype"}},
      {Feature::Guidance, {"negative", "guidance", "guidance-rescale"}},
      {Feature::ClipText, {"clip-skip", "embedding", "emphasis"}},
      {Feature::LanguageModel, {"text-encoder", "variant"}},
      {Feature::References, {"reference", "reference-size"}},
      {Feature::Lora, {"lora"}},
      {Feature::Vae, {"vae", "vae-tile", "vae-dtype", "eager-vae", "interposer", "upscaler"}},
      {Feature::Detection, {"family", "prediction"}},
      {Feature::Repainting,
       {"strength", "strength-means", "mask", "mask-blur", "mask-area", "mask-padding", "refiner",
        "refiner-start", "upscaler"}},
      {Feature::Control, {"control", "ip-adapter", "region"}},
      {Feature::Upscaling, {"noise-level"}}};
  return std::ranges::all_of(dependent_settings, [&](const auto& entry) {
    return has(entry.first) || !entry.second.contains(setting);
  });
}

}  // namespace overpaint
