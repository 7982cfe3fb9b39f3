#include <ATen/ops/cat.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include "pipelines/modes/modes.h"

namespace overpaint {
namespace {

/// Each latent takes the highest value among its pixels, so that a thin stroke is not lost.
at::Tensor at_latent_size(const at::Tensor& pixels, const ModeContext& context) {
  const Shape& shape = context.noise.shape();
  const int factor = context.model().latent_format().size_factor;
  return pixels.view({1, shape.height, factor, shape.width, factor, 1}).amax({2, 4});
}

at::Tensor latent_mask(const ModeContext& context) {
  const Shape& shape = context.noise.shape();
  if (context.request.mode != Mode::Inpainting) return at::ones({1, shape.height, shape.width, 1});
  return at_latent_size(context.input.picture.mask(context.request.size), context);
}

using MaskAtStep = std::function<at::Tensor(const Step&)>;

/// Levin and Fried, "Differential Diffusion": a latent joins in once no more than its strength of
/// the timesteps is left.
MaskAtStep growing_mask(const at::Tensor& mask, const at::Tensor& strengths,
                        const Schedule& schedule) {
  return [=, first = schedule.steps.front().timestep](const Step& step) {
    return mask.mul(strengths.ge(step.timestep < first ? step.timestep / first : 1));
  };
}

/// Makes an ordinary model inpaint. Outside the mask its estimate is replaced by the picture and,
/// from its second call on, its input is replaced by the picture with noise of the step's level.
Denoiser masked_denoiser(Denoiser denoiser, const NoiseProcess& process, const MaskAtStep& mask_at,
                         const at::Tensor& picture, const at::Tensor& noise) {
  return [=, &process, denoiser = std::move(denoiser), is_first = true](const at::Tensor& x,
                                                                        const Step& step) mutable {
    const at::Tensor mask = mask_at(step);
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
  const at::Tensor strengths = context.input.picture.strengths(request.size);
  // An inpainting model keeps what is outside the mask by itself, but knows no strengths.
  const bool masks_steps = inpainting_models < std::ssize(models) || strengths.defined();

  // At full strength diffusers' inpainting starts from pure noise, unlike its img2img.
  const bool starts_from_picture = request.strength < 1;
  const at::Tensor picture =
      starts_from_picture || masks_steps ? picture_latents(context) : at::Tensor();
  const at::Tensor noise = initial_noise(context);
  SamplingStart start{starts_from_picture
                          ? noised_for_first_step(context, picture, noise)
                          : context.on_device(noise.mul(request.schedule.initial_deviation))};
  // diffusers samples the masked picture's posterior even when no model uses it.
  if (inpainting_models == 0 && request.profile == Profile::Diffusers) context.noise.draw();
  if (!masks_steps) return start;

  const at::Tensor mask = context.on_device(latent_mask(context));
  const at::Tensor kept = context.on_device(picture);
  MaskAtStep mask_at = [mask](const Step&) -> const at::Tensor& { return mask; };
  if (strengths.defined())
    mask_at =
        growing_mask(mask, context.on_device(at_latent_size(strengths, context)), request.schedule);
  start.wrap_denoiser = [&process = context.model().model().noise_process(), mask_at, kept,
                         kept_noise = context.on_device(noise)](Denoiser denoiser) {
    return masked_denoiser(std::move(denoiser), process, mask_at, kept, kept_noise);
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
