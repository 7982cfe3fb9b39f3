// img2img from a picture that an upscaler of pixels has enlarged. At a strength of 0 that is all.
#pragma once

#include "pipelines/enlarger.h"
#include "pipelines/resolve.h"

namespace overpaint {

/// Gives a large result its tiles, if an upscaler of pixels enlarges the picture to it.
void choose_refining_tiles(Request& request, Size picture, const Capabilities& capabilities);

/// Resolves a request that only enlarges its picture. Without a size, it has the upscaler's own.
/// Throws InputError.
Resolution resolve_enlarging(Request request, Size picture, const Enlarger& enlarger,
                             const Model& model);

}  // namespace overpaint
