#pragma once

#include "graph/builder.h"

namespace overpaint {

/// The decoder of Ollin Boer Bohan's TAESD, with the layer numbers of diffusers' AutoencoderTiny.
/// Input: latents, after their soft clamp. Output: pixels, from 0 to 1 and eight times as large.
Graph tiny_decoder_graph(const Shape& latents, int64_t channels);

}  // namespace overpaint
