// The arithmetic of OFT, BOFT, GLoRA and IA3. Unlike a LoRA, each computes its change from the
// weight itself.
#pragma once

#include "weights/lora_file.h"

namespace overpaint {

/// True if the layer is an OFT, BOFT, GLoRA or IA3 layer.
bool is_transform(const LoraLayer& layer);

/// True if the layer's parts are complete and fit a weight of that shape.
bool transform_fits(const LoraLayer& layer, const Sizes& weight);

/// Returns the weight with the layer applied at full strength.
at::Tensor transformed(const at::Tensor& weight, const LoraLayer& layer);

}  // namespace overpaint
