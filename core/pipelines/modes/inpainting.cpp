#include <ATen/ops/cat.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include "pipelines/modes/modes.h"

namespace overpaint {
namespace {

/// The mask at the latents' size. A latent is repainted if any of its pixels is, so that a thin
/// stroke is not lost.
at::Tensor latent_mask(const ModeContext& context) {
  const Shape& shape = context.noise.shape();
  if (context.request.mode != Mode::Inpainting) return at::ones({1, shape.height, shape.width, 1});
  const int factor = context.model().latent_format().size_factor;
  return context.input.picture.mask(context.request.size)
      .view({1, shape.height, factor, shape.width, factor, 1})
      .amax({2, 4});
}

/// Makes an ordinary model inpaint. Outside the mask its estimate is replaced by the picture and,
/// from its second call on, its input is replaced by the picture with noise of the step's level.
Denoiser masked_denoiser(Denoiser denoiser, const NoiseProcess& process, const at::Tensor& mask,
                         const at::Tensor& picture, const at::Tensor& noise) {
  return [=, &process, denoiser = std::move(denoiser), is_first = true](const at::Tensor& x,
                                                                        const Step& step) mutable {
    const at::Tensor input = std::exchange(is_first, false)
                                 ? x
                                 : process.add_noise(picture, noise, step.sigma).lerp(x, mask);
    return picture.lerp(denoiser(input, step), mask);
  };
}

}  // namespace

SamplingStart start_inpainting(const ModeContext& context) {
  const ResolvedRequest& request = context.request;
  const std::vector<const LoadedModel*> models = context.pipeline.models();
  const auto inpainting_models =
      std::ranges::count_if(models, &Capabilities::takes_mask, &LoadedModel::capabilities);
  const bool has_ordinary_model = inpainting_models < std::ssize(models);

  // At full strength diffusers' inpainting starts from pure noise, unlike its img2img.
  const bool starts_from_picture = request.strength < 1;
  const at::Tensor picture =
      starts_from_picture || has_ordinary_model ? picture_latents(context) : at::Tensor();
  const at::Tensor noise = initial_noise(context);
  SamplingStart start{starts_from_picture
                          ? noised_for_first_step(context, picture, noise)
                          : context.on_device(noise.mul(request.schedule.initial_deviation))};
  // diffusers samples the masked picture's posterior even when no model uses it.
  if (inpainting_models == 0 && request.profile == Profile::Diffusers) context.noise.draw();
  if (!has_ordinary_model) return start;

  const at::Tensor mask = context.on_device(latent_mask(context));
  const at::Tensor kept = context.on_device(picture);
  start.wrap_denoiser = [&process = context.model().model().noise_process(), mask, kept,
                         kept_noise = context.on_device(noise)](Denoiser denoiser) {
    return masked_denoiser(std::move(denoiser), process, mask, kept, kept_noise);
  };
  start.finish = [mask, kept](const at::Tensor& latents) { return kept.lerp(latents, mask); };
  return start;
}

at::Tensor inpainting_channels(const ModeContext& context) {
  const ResolvedRequest& request = context.request;
  const InputPicture& picture = context.input.picture;
  // Without a mask everything is repainted, so the model sees only grey.
  const bool has_mask = request.mode == Mode::Inpainting;
  const auto masked_pixels = [&] {
    if (!has_mask) return at::zeros({1, request.size.height, request.size.width, 3});
    return picture.pixels(request, request.size).mul(picture.mask(request.size).eq(0));
  };
  const Posterior& posterior = context.input.masked.get(
      context.model(), has_mask ? picture.mask_key(request) : InputPicture::Key(), request.size,
      request.vae_tile, masked_pixels, context.job);
  const at::Tensor latents = posterior.sample(context.noise, request.profile);
  return at::cat({latent_mask(context).expand({request.batch, -1, -1, -1}),
                  context.model().latent_format().normalise(latents)},
                 -1);
}

}  // namespace overpaint
