#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace overpaint {

/// What a UNet does with the features that come up from its lower levels (Ma et al., "DeepCache").
enum class DeepFeatures : uint8_t {
  Internal,
  /// They are also the output "deep_features".
  Output,
  /// They are an input of that name, and the layers that would make them are left out.
  Input
};

/// The inputs that controls and DeepCache add to a denoiser. Their values are no part of its graph,
/// so a change of strength, range, hint or mask compiles nothing.
struct ExtraInputs {
  /// True if "residual.0" and so on are added to the skip connections, and then to the middle
  /// block.
  bool residuals = false;
  /// The length of each region's encoded prompt, "region.N".
  std::vector<int> region_tokens = {};
  /// How many keys each picture prompt has in every cross-attention: "picture.N.LAYER.keys", and
  /// likewise its values.
  std::vector<int> picture_tokens = {};
  DeepFeatures deep_features = DeepFeatures::Internal;

  bool operator==(const ExtraInputs&) const = default;
};

/// A mask is an input at each size and width that it is needed in, under a name that starts with
/// one of these. Region mask 0 is the share of the request's own prompt, and the regions' follow.
inline std::string region_mask_prefix(size_t index) {
  return "region_mask." + std::to_string(index) + ".";
}
inline std::string picture_mask_prefix(size_t index) {
  return "picture_mask." + std::to_string(index) + ".";
}

}  // namespace overpaint
