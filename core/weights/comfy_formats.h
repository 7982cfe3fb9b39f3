// ComfyUI's quantised safetensors. A layer's format is JSON, in the bytes of the tensor
// "<layer>.comfy_quant" or in the file's metadata, and one file may mix formats.
#pragma once

#include "weights/source.h"

namespace overpaint {

/// Makes the weights in ConvRot and nvfp4 read as ordinary ones, but for an int8 weight's scale.
/// Throws InputError, with the format's name, for a quantisation that Overpaint does not read.
void decode_comfy_formats(WeightSource& source);

}  // namespace overpaint
