#include "models/capabilities.h"

#include <map>

namespace overpaint {

bool Capabilities::applies(std::string_view setting) const {
  static const std::map<Feature, std::set<std::string_view>> dependent_settings = {
      {Feature::Prompt,
       {"prompt", "negative", "prompt-syntax", "emphasis", "guidance", "guidance-rescale",
        "text-dtype"}},
      {Feature::ClipText, {"clip-skip", "embedding"}},
      {Feature::Lora, {"lora"}},
      {Feature::Vae, {"vae", "vae-tile", "vae-dtype", "eager-vae", "interposer", "upscaler"}},
      {Feature::Detection, {"family", "prediction"}},
      {Feature::Repainting,
       {"strength", "mask", "mask-blur", "mask-area", "mask-padding", "refiner", "refiner-start",
        "upscaler"}},
      {Feature::Upscaling, {"noise-level"}}};
  return std::ranges::all_of(dependent_settings, [&](const auto& entry) {
    return has(entry.first) || !entry.second.contains(setting);
  });
}

}  // namespace overpaint
