#include "pipelines/painter.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/zeros.h>
#include <c10/core/InferenceMode.h>

#include "base/strings.h"
#include "pipelines/pixels.h"
#include "pipelines/recovery.h"
#include "pipelines/tiled_vae.h"
#include "pipelines/unet_denoiser.h"
#include "sampling/noise.h"
#include "sampling/samplers.h"

namespace overpaint {
namespace {

bool needs_mask(const Ensemble& ensemble) {
  return std::ranges::any_of(
      ensemble.models(), [](const LoadedModel* model) { return model->architecture().inpaints(); });
}

}  // namespace

Painting Painter::paint(const Ensemble& ensemble, const Request& request, const Work& work) {
  const c10::InferenceMode inference;
  const LoadedModel& model = ensemble.base;
  model.model().require_vae();
  Input* input = request.image ? &read_input(*request.image, work) : nullptr;
  Resolved resolved =
      resolve(request, model.model(), input ? std::optional(input->picture.size) : std::nullopt,
              work.observer);
  const Size size = resolved.request.size.value();

  std::vector<std::vector<Tensors>> conditioning;
  for (const LoadedModel* each : ensemble.models()) {
    Conditioner& conditioner = conditioners_.at(conditioning.size());
    retry_wider({each}, Part::Text, work, [&] {
      conditioning.push_back(conditioner.passes(*each, ensemble, resolved.request, work));
    });
  }
  if (input) {
    const auto pixels = [&] { return to_tensor(cover(input->picture, size)); };
    input->posterior.update(model, resolved.request, pixels, work);
  }
  if (needs_mask(ensemble)) {
    const auto grey = [&] { return at::zeros({1, size.height, size.width, 3}); };
    blank_.update(model, resolved.request, grey, work);
  }
  // Stages with nothing to do are reported too.
  for (const char* stage : {"text", "encode"}) {
    if (!work.stages.contains(stage)) const StageMeter idle(work.stages, stage);
  }

  Painting painting{{}, {}, resolved.request};
  retry_wider(ensemble.models(), Part::UNet, work, [&] {
    painting.latents = denoise(ensemble, resolved, input, conditioning, work).cpu();
  });
  painting.request.device = device_name(model.target(Part::UNet));
  painting.request.dtype = name_of(model.target(Part::UNet).precision);
  for (const at::Tensor& latents : painting.latents.split(1)) {
    const at::Tensor unscaled = latents.div(model.architecture().vae.scaling_factor);
    painting.pictures.push_back(
        to_picture(run_vae(model, "vae_decoder", unscaled, size, resolved.request.vae_tile, work)));
  }
  return painting;
}

void Painter::Posterior::update(const LoadedModel& model, const Request& resolved,
                                const std::function<at::Tensor()>& pixels, const Work& work) {
  const Target target = model.target(Part::Vae);
  const Size size = resolved.size.value();
  const std::string wanted =
      str(model.model().vae_weights.version(), " ", size.text(), " ", resolved.vae_tile.value_or(0),
          name_of(target.device), name_of(target.precision), target.eager);
  if (key == wanted) return;
  const std::vector<at::Tensor> moments =
      run_vae(model, "vae_encoder", pixels(), size, resolved.vae_tile, work).chunk(2, -1);
  *this = {wanted, moments[0], moments[1].clamp(-30, 20).div(2).exp()};
}

Painter::Input& Painter::read_input(const PictureFile& file, const Work& work) {
  if (input_ && *input_->file == *file.bytes) return *input_;
  const StageMeter meter(work.stages, "encode");
  return input_.emplace(Input{file.bytes, decode_picture(file)});
}

at::Tensor Painter::denoise(const Ensemble& ensemble, const Resolved& resolved, const Input* input,
                            const std::vector<std::vector<Tensors>>& conditioning,
                            const Work& work) {
  const Request& request = resolved.request;
  const Schedule& schedule = resolved.schedule;
  const VaeConfig& vae = ensemble.base.architecture().vae;
  const Shape shape{request.batch.value_or(1), request.size.value().height / vae.reduction(),
                    request.size.value().width / vae.reduction(), vae.latent_channels};
  if (work.observer.wants_previews()) previewer_.fit(ensemble.base, work);

  // The draws come in diffusers' order: the picture's posterior, the start, the masked picture's
  // posterior, and then each step's. A1111 samples a posterior with no seed, so its mean stands in.
  Noise noise(request.seed.value(), shape, profile_of(request));
  const auto latents_of = [&](const Posterior& posterior) {
    const at::Tensor mean = posterior.mean.expand(shape.sizes());
    const bool sampled = profile_of(request) == Profile::Diffusers;
    return (sampled ? mean.addcmul(posterior.deviation, noise.draw()) : mean)
        .mul(vae.scaling_factor);
  };
  at::Tensor x = input ? latents_of(input->posterior) : at::zeros(shape.sizes());
  x.add_(noise.draw(), input ? schedule.steps.front().sigma : schedule.initial_deviation);
  // The sampler works where the UNet runs, so that nothing leaves a GPU within a step.
  const c10::Device device = tensor_options(ensemble.base.target(Part::UNet)).device();
  const at::Tensor mask_and_picture =
      needs_mask(ensemble) ? at::constant_pad_nd(latents_of(blank_), {1, 0}, 1).to(device)
                           : at::Tensor();
  const Denoiser denoiser =
      make_unet_denoiser(ensemble, request, conditioning, mask_and_picture, work);

  const StageMeter meter(work.stages, "denoise");
  Progress progress{.stage = "denoise", .total = std::ssize(schedule.steps)};
  work.observer.progress(progress);
  const Stopwatch stopwatch;
  const auto step_done = [&](const at::Tensor& estimate) {
    require_finite(estimate, "UNet");
    if (work.observer.wants_previews())
      work.observer.preview(previewer_(estimate.slice(0, 0, 1).cpu()));
    const double seconds_each = stopwatch.seconds() / static_cast<double>(++progress.done);
    progress.seconds_left = seconds_each * static_cast<double>(progress.total - progress.done);
    work.observer.progress(progress);
  };
  return sample(
      request.sampler.value(), x.to(device),
      {schedule.steps, denoiser, [&] { return noise.draw().to(device, at::kFloat, true); },
       step_done, request.eta.value_or(0)});
}

}  // namespace overpaint
