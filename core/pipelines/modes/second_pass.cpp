// A1111's hires fix: the first pass's result is enlarged, and repainted as img2img would.
#include <ATen/ops/cat.h>

#include "pipelines/modes/modes.h"
#include "pipelines/tiled_vae.h"
#include "vision/pixels.h"

namespace overpaint {
namespace {

/// The smallest size of the first pass's shape that covers the second's. What is too much is
/// cropped evenly, as in A1111.
Size covering_size(const ModeContext& context, const at::Tensor& first_pass) {
  const Size first{static_cast<int>(first_pass.size(2)), static_cast<int>(first_pass.size(1))};
  const Size size = context.request.size;
  const Size grown = grown_to_shape(size, first);
  // Less than a latent comes only from rounding the size.
  const int factor = context.model().latent_format().size_factor;
  return {size.width + (grown.width - size.width) / factor * factor,
          size.height + (grown.height - size.height) / factor * factor};
}

at::Tensor enlarged_latents(const ModeContext& context, const at::Tensor& latents) {
  const Shape& shape = context.noise.shape();
  const Shape covering =
      context.model().latent_format().shape(covering_size(context, latents), context.request.batch);
  return context.pipeline.hires_upscaler.value()
      .enlarge(latents, covering)
      .narrow(1, (covering.height - shape.height) / 2, shape.height)
      .narrow(2, (covering.width - shape.width) / 2, shape.width);
}

at::Tensor latents_of_enlarged_pixels(const ModeContext& context, const at::Tensor& latents) {
  const ResolvedRequest& request = context.request;
  std::vector<at::Tensor> means;
  std::vector<at::Tensor> deviations;
  for (const at::Tensor& one : latents.split(1)) {
    const Picture enlarged = context.pipeline.hires_upscaler.value().enlarge(
        to_picture(vae_decode(context.model(), one, request.vae_tile, context.job)),
        covering_size(context, latents), context.job);
    const Posterior posterior = PosteriorCache().get(
        context.model(), {}, request.size, request.vae_tile,
        [&] { return to_tensor(crop_centre(enlarged, request.size)); }, context.job);
    means.push_back(posterior.mean);
    if (posterior.deviation.defined()) deviations.push_back(posterior.deviation);
  }
  return Posterior{at::cat(means), deviations.empty() ? at::Tensor() : at::cat(deviations)}.sample(
      context.noise, request.profile);
}

}  // namespace

SamplingStart start_second_pass(const ModeContext& context, const at::Tensor& first_pass) {
  const LatentFormat& format = context.model().latent_format();
  const auto enlarge = context.pipeline.hires_upscaler.value().works_on_latents()
                           ? enlarged_latents
                           : latents_of_enlarged_pixels;
  const at::Tensor latents = format.normalise(enlarge(context, format.denormalise(first_pass)));
  return {noised_for_first_step(context, latents, initial_noise(context))};
}

}  // namespace overpaint
