#include "pipelines/modes/modes.h"
#include "runtime/recovery.h"

namespace overpaint {
namespace {

/// Encodes the picture with about as many pixels as it has, and lets the latent upscaler enlarge
/// it.
at::Tensor upscaled_latents(const ModeContext& context) {
  const ResolvedRequest& request = context.request;
  const InputPicture& picture = context.input.picture;
  const LatentFormat& format = context.model().latent_format();
  const double share = std::sqrt(static_cast<double>(picture.size().area()) /
                                 static_cast<double>(request.size.area()));
  const auto shrunk = [&, step = format.size_factor](int side) {
    return std::max(1, static_cast<int>(std::lround(side * share / step))) * step;
  };
  const Size small{shrunk(request.size.width), shrunk(request.size.height)};
  const Posterior& posterior = context.input.whole.get(
      context.model(), picture.pixels_key(request), small, request.vae_tile,
      [&] { return picture.pixels(request, small); }, context.job);
  return format.normalise(
      context.pipeline.upscaler.value().enlarge(posterior.mean, context.noise.shape()));
}

}  // namespace

// Even at full strength the noise is added to the picture, as in diffusers.
SamplingStart start_image_to_image(const ModeContext& context) {
  const bool upscales_latents =
      context.request.uses_upscaler && context.pipeline.upscaler.value().works_on_latents();
  const at::Tensor latents =
      upscales_latents ? upscaled_latents(context) : picture_latents(context);
  return {noised_for_first_step(context, latents, initial_noise(context))};
}

}  // namespace overpaint
