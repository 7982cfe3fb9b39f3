#include "pipelines/painter.h"

#include <ATen/ops/full.h>
#include <c10/core/InferenceMode.h>

#include "pipelines/pixels.h"
#include "sampling/noise.h"
#include "sampling/samplers.h"

namespace overpaint {
namespace {

Predictor unet_predictor(Network& unet, Tensors inputs, const std::stop_token& stop) {
  return [&unet, inputs = std::move(inputs), stop](const at::Tensor& latents,
                                                   double timestep) mutable {
    const int64_t batch = inputs.at("context").size(0);
    inputs["latents"] = latents.expand({batch, -1, -1, -1});
    inputs["timestep"] = at::full({batch, 1, 1, 1}, timestep);
    return unet.run(inputs, stop).at("prediction");
  };
}

}  // namespace

Painter::Painter(std::shared_ptr<const Model> model, const Target& target)
    : model_(std::move(model), target), conditioner_(model_) {}

Painting Painter::paint(const Request& request, const Work& work) {
  const c10::InferenceMode inference;
  Input* input = request.image ? &read_input(*request.image, work) : nullptr;
  Resolved resolved =
      resolve(request, model_.model(), input ? std::optional(input->picture.size) : std::nullopt,
              work.observer);
  resolved.request.device = name_of(target().device);
  resolved.request.dtype = name_of(target().precision);
  const Size size = resolved.request.size.value();

  const Tensors conditioning = conditioner_.inputs(resolved.request, work);
  if (input && input->encoded_size != size) encode(*input, size, work);
  // Stages with nothing to do are reported too.
  for (const char* stage : {"text", "encode"}) {
    if (!work.stages.contains(stage)) const StageMeter idle(work.stages, stage);
  }
  const at::Tensor latents = denoise(resolved, input, conditioning, work);
  return {decode(latents, size, work), latents, resolved.request};
}

Painter::Input& Painter::read_input(const PictureFile& file, const Work& work) {
  if (input_ && *input_->file == *file.bytes) return *input_;
  const StageMeter meter(work.stages, "encode");
  return input_.emplace(Input{file.bytes, decode_picture(file)});
}

void Painter::encode(Input& input, Size size, const Work& work) {
  Network& encoder = model_.vae_encoder(latent_size(size), work);
  const StageMeter meter(work.stages, "encode");
  work.observer.progress({"encode"});
  const at::Tensor moments =
      encoder.run({{"pixels", to_tensor(cover(input.picture, size))}}, work.stop()).at("moments");
  require_finite(moments, "VAE encoder", target());
  input.mean = moments.chunk(2, -1)[0];
  input.deviation = moments.chunk(2, -1)[1].clamp(-30, 20).div(2).exp();
  input.encoded_size = size;
}

at::Tensor Painter::denoise(const Resolved& resolved, const Input* input,
                            const Tensors& conditioning, const Work& work) {
  const auto& [request, schedule] = resolved;
  const VaeConfig& vae = model_.architecture().vae;
  const Size size = latent_size(request.size.value());
  if (work.observer.wants_previews() && !previewer_) previewer_.emplace(model_, work);
  const int64_t batch = conditioning.at("context").size(0);
  Predictor predictor = unet_predictor(model_.unet(batch, size, work), conditioning, work.stop());
  if (batch == 2) {
    predictor = guided(predictor, request.guidance.value(), request.guidance_rescale.value_or(0));
  }

  const StageMeter meter(work.stages, "denoise");
  // The draws come in diffusers' order: the posterior's, the start's, and then each step's.
  Noise noise(request.seed.value(), {1, size.height, size.width, vae.latent_channels});
  at::Tensor x;
  if (input) {
    x = input->mean.addcmul(input->deviation, noise.draw()).mul(vae.scaling_factor);
    x = x.add(noise.draw(), schedule.steps.front().sigma);
  } else {
    x = noise.draw().mul(schedule.initial_deviation);
  }

  Progress progress{.stage = "denoise", .total = std::ssize(schedule.steps)};
  work.observer.progress(progress);
  const Stopwatch stopwatch;
  const auto step_done = [&](const at::Tensor& estimate) {
    require_finite(estimate, "UNet", target());
    if (work.observer.wants_previews()) work.observer.preview(previewer_.value()(estimate));
    const double seconds_each = stopwatch.seconds() / static_cast<double>(++progress.done);
    progress.seconds_left = seconds_each * static_cast<double>(progress.total - progress.done);
    work.observer.progress(progress);
  };
  return sample(request.sampler.value(), x,
                {schedule.steps, make_denoiser(predictor, model_.model().diffusion.prediction),
                 [&] { return noise.draw(); }, step_done, request.eta.value_or(0)});
}

Picture Painter::decode(const at::Tensor& latents, Size size, const Work& work) {
  Network& decoder = model_.vae_decoder(latent_size(size), work);
  const StageMeter meter(work.stages, "decode");
  work.observer.progress({"decode"});
  const at::Tensor unscaled = latents.div(model_.architecture().vae.scaling_factor);
  const at::Tensor pixels = decoder.run({{"latents", unscaled}}, work.stop()).at("pixels");
  require_finite(pixels, "VAE decoder", target());
  return to_picture(pixels);
}

Size Painter::latent_size(Size size) const {
  const int reduction = model_.architecture().vae.reduction();
  return {size.width / reduction, size.height / reduction};
}

}  // namespace overpaint
