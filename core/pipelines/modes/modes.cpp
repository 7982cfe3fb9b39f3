#include "pipelines/modes/modes.h"

namespace overpaint {
namespace {

SamplingStart start_of_mode(const ModeContext& context) {
  switch (context.request.mode) {
    case Mode::ImageToImage: return start_image_to_image(context);
    case Mode::Inpainting: return start_inpainting(context);
    case Mode::Upscaling: return start_upscaling(context);
    case Mode::TextToImage:
    case Mode::Enlarging: break;
  }
  return start_text_to_image(context);
}

const Posterior& picture_posterior(const ModeContext& context) {
  const ResolvedRequest& request = context.request;
  const InputPicture& picture = context.input.picture;
  return context.input.whole.get(
      context.model(), picture.pixels_key(request), request.size, request.vae_tile,
      [&] { return picture.pixels(request, request.size); }, context.job);
}

}  // namespace

at::Tensor ModeContext::on_device(const at::Tensor& tensor) const {
  return tensor.to(tensor_options(model().denoiser().target()).device());
}

std::vector<Reference> encode_references(const ModeContext& context) {
  const LoadedModel& model = context.model();
  std::vector<Reference> references =
      context.input.references.encode(model, context.request.vae_tile, context.job);
  if (context.request.mode == Mode::Inpainting && model.capabilities().inpaints_from_reference) {
    references.insert(references.begin(),
                      {{}, model.latent_format().normalise(picture_posterior(context).mean)});
  }
  return references;
}

SamplingStart start_sampling(const ModeContext& context, const at::Tensor& first_pass) {
  SamplingStart start =
      first_pass.defined() ? start_second_pass(context, first_pass) : start_of_mode(context);
  // An inpainting model needs its extra channels in every mode.
  if (std::ranges::any_of(context.pipeline.models(), &Capabilities::takes_mask,
                          &LoadedModel::capabilities)) {
    start.extra_channels = context.on_device(inpainting_channels(context));
  }
  return start;
}

Noise seeded_noise(const ResolvedRequest& request, const LatentFormat& format) {
  // Variations share one seed, and differ in their variation seeds.
  const uint64_t seed_step = request.variation_strength > 0 ? 0 : 1;
  return {request.seed, format.shape(request.size, request.batch), request.profile, seed_step};
}

at::Tensor initial_noise(const ModeContext& context) {
  const ResolvedRequest& request = context.request;
  at::Tensor noise = context.noise.draw();
  if (request.variation_strength == 0) return noise;
  Noise variation(request.variation_seed, context.noise.shape(), request.profile);
  return mix_noise(noise, variation.draw(), request.variation_strength);
}

at::Tensor picture_latents(const ModeContext& context) {
  return context.model().latent_format().normalise(
      picture_posterior(context).sample(context.noise, context.request.profile));
}

at::Tensor noised_for_first_step(const ModeContext& context, const at::Tensor& latents,
                                 const at::Tensor& noise) {
  const double sigma = context.request.schedule.steps.front().sigma;
  return context.on_device(
      context.model().model().noise_process().add_noise(latents, noise, sigma));
}

}  // namespace overpaint
