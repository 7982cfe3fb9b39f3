#include "pipelines/painter.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <c10/core/InferenceMode.h>

#include "base/strings.h"
#include "pipelines/pixels.h"
#include "pipelines/recovery.h"
#include "pipelines/tiled_vae.h"
#include "pipelines/unet_denoiser.h"
#include "pipelines/upscaling.h"
#include "sampling/noise.h"
#include "sampling/samplers.h"

namespace overpaint {
namespace {

bool inpaints(const LoadedModel* model) { return model->architecture().inpaints(); }

/// An ordinary model has to be held to the picture outside the mask. An inpainting model is not.
bool is_held_to_picture(const Ensemble& ensemble, const Request& resolved) {
  return resolved.mask && !std::ranges::all_of(ensemble.models(), inpaints);
}

/// At full strength diffusers' img2img still adds noise to the picture, but its inpainting does
/// not.
bool starts_from_picture(const Request& resolved) {
  return resolved.strength && !(resolved.mask && resolved.strength == 1);
}

Shape latent_shape(const Request& resolved, const VaeConfig& vae) {
  const Size size = resolved.size.value();
  return {resolved.batch.value_or(1), size.height / vae.reduction(), size.width / vae.reduction(),
          vae.latent_channels};
}

Request at_size(Request request, Size size) {
  request.size = size;
  return request;
}

}  // namespace

Resolved Painter::prepare(const Ensemble& ensemble, Request request, const Work& work) {
  const LoadedModel& model = ensemble.base;
  model.model().require_vae();
  if (request.mask && !request.image) throw InputError("A mask needs a picture to repaint.");
  std::optional<Size> shown;
  if (request.image) shown = original_.take(request, model.architecture(), work);
  return resolve(request, model.model(), shown, work.observer);
}

Painting Painter::paint(const Ensemble& ensemble, const Request& request, const Work& work) {
  const c10::InferenceMode inference;
  const LoadedModel& model = ensemble.base;
  const Resolved resolved = prepare(ensemble, request, work);
  const Size size = resolved.request.size.value();

  std::vector<std::vector<Tensors>> conditioning;
  for (const LoadedModel* each : ensemble.models()) {
    Conditioner& conditioner = conditioners_.at(conditioning.size());
    retry_wider({each}, Part::Text, work, [&] {
      conditioning.push_back(conditioner.passes(*each, ensemble, resolved.request, work));
    });
  }
  encode_pictures(ensemble, resolved.request, work);
  // Stages with nothing to do are reported too.
  for (const char* stage : {"text", "encode"}) {
    if (!work.stages.contains(stage)) const StageMeter idle(work.stages, stage);
  }

  const LoadedModel& last = ensemble.interposer ? ensemble.refiner.value() : model;
  Painting painting{{}, {}, last.architecture().vae.scaling_factor, resolved.request};
  retry_wider(ensemble.models(), Part::UNet, work,
              [&] { painting.latents = denoise(ensemble, resolved, conditioning, work).cpu(); });
  if (ensemble.interposer) {
    retry_wider({&last}, Part::UNet, work, [&] {
      painting.latents = refine(ensemble, resolved, painting.latents, conditioning[1], work);
    });
  }
  painting.request.device = device_name(model.target(Part::UNet));
  painting.request.dtype = name_of(model.target(Part::UNet).precision);
  for (const at::Tensor& latents : painting.latents.split(1)) {
    const at::Tensor unscaled = latents.div(painting.scaling_factor);
    const at::Tensor pixels =
        run_vae(last, "vae_decoder", unscaled, size, resolved.request.vae_tile, work);
    painting.pictures.push_back(original_.finish(to_picture(pixels), resolved.request));
  }
  return painting;
}

void Painter::Posterior::update(const LoadedModel& model, const Request& resolved, Size size,
                                const std::string& pixels_key,
                                const std::function<at::Tensor()>& pixels, const Work& work) {
  const Target target = model.target(Part::Vae);
  const std::string wanted = str(pixels_key, " ", model.model().vae_weights.version(), " ",
                                 size.text(), " ", resolved.vae_tile.value_or(0),
                                 name_of(target.device), name_of(target.precision), target.eager);
  if (key == wanted) return;
  const std::vector<at::Tensor> moments =
      run_vae(model, "vae_encoder", pixels(), size, resolved.vae_tile, work).chunk(2, -1);
  *this = {wanted, moments[0], moments[1].clamp(-30, 20).div(2).exp()};
}

void Painter::encode_pictures(const Ensemble& ensemble, const Request& resolved, const Work& work) {
  if (starts_from_picture(resolved) || is_held_to_picture(ensemble, resolved)) {
    // For a latent upscaler, the picture is encoded with about as many pixels as it has.
    Size size = resolved.size.value();
    if (resolved.upscaler) {
      const int step = ensemble.base.architecture().vae.reduction();
      const double share = std::sqrt(static_cast<double>(original_.size().area()) /
                                     static_cast<double>(size.area()));
      const auto shrunk = [&](int side) {
        return std::max(1, static_cast<int>(std::lround(side * share / step))) * step;
      };
      size = {shrunk(size.width), shrunk(size.height)};
    }
    picture_.update(
        ensemble.base, resolved, size, original_.pixels_key(resolved),
        [&] { return original_.pixels(at_size(resolved, size)); }, work);
  }
  if (std::ranges::none_of(ensemble.models(), inpaints)) return;
  const auto rest = [&] {
    if (!resolved.mask) return at::zeros({1, resolved.size->height, resolved.size->width, 3});
    return original_.pixels(resolved).mul(original_.hole(resolved).eq(0));
  };
  rest_.update(ensemble.base, resolved, resolved.size.value(),
               resolved.mask ? original_.hole_key(resolved) : "", rest, work);
}

Painter::Start Painter::draw_start(const Ensemble& ensemble, const Resolved& resolved,
                                   Noise& noise) const {
  const Request& request = resolved.request;
  const VaeConfig& vae = ensemble.base.architecture().vae;
  const auto [batch, height, width, channels] = noise.shape();
  // The draws come in diffusers' order: the picture's posterior, the start, the masked picture's
  // posterior, and then each step's. A1111 samples a posterior with no seed, so its mean stands in.
  const bool sampled = profile_of(request) == Profile::Diffusers;
  const auto latents_of = [&](const Posterior& posterior) {
    const at::Tensor mean = posterior.mean.expand(noise.shape().sizes());
    return (sampled ? mean.addcmul(posterior.deviation, noise.draw()) : mean)
        .mul(vae.scaling_factor);
  };
  Start start;
  if (request.upscaler) {
    start.picture =
        ensemble.upscaler.value().convert(picture_.mean, noise.shape()).mul(vae.scaling_factor);
    require_finite(start.picture, "latent upscaler");
  } else if (starts_from_picture(request) || is_held_to_picture(ensemble, request)) {
    start.picture = latents_of(picture_);
  } else if (request.noise_level) {
    const Size small{static_cast<int>(width), static_cast<int>(height)};
    start.beside = noised_picture(original_.pixels(at_size(request, small)), ensemble.base.model(),
                                  *request.noise_level, noise);
  }
  start.noise = noise.draw();
  if (request.variation_strength) {
    const at::Tensor other =
        Noise(request.variation_seed.value(), noise.shape(), profile_of(request)).draw();
    start.noise = mix_noise(start.noise, other, *request.variation_strength);
  }
  start.x = starts_from_picture(request)
                ? start.picture.add(start.noise, resolved.schedule.steps.front().sigma)
                : start.noise.mul(resolved.schedule.initial_deviation);
  // A latent is repainted if any of its pixels is, so that a thin stroke is not lost.
  start.hole = request.mask ? original_.hole(request)
                                  .view({1, height, vae.reduction(), width, vae.reduction(), 1})
                                  .amax({2, 4})
                            : at::ones({1, height, width, 1});
  if (std::ranges::any_of(ensemble.models(), inpaints)) {
    start.beside = at::cat({start.hole.expand({batch, -1, -1, -1}), latents_of(rest_)}, -1);
  } else if (request.mask && sampled) {
    noise.draw();
  }
  return start;
}

at::Tensor Painter::denoise(const Ensemble& ensemble, const Resolved& resolved,
                            const std::vector<std::vector<Tensors>>& conditioning,
                            const Work& work) {
  const Request& request = resolved.request;
  const Shape shape = latent_shape(request, ensemble.base.architecture().vae);
  if (work.observer.wants_previews()) previewer_.fit(ensemble.base, work);
  Noise noise(request.seed.value(), shape, profile_of(request), request.variation_strength ? 0 : 1);
  Start start = draw_start(ensemble, resolved, noise);
  // The sampler works where the UNet runs, so that nothing leaves a GPU within a step.
  const c10::Device device = tensor_options(ensemble.base.target(Part::UNet)).device();
  for (at::Tensor* part : {&start.x, &start.picture, &start.noise, &start.hole, &start.beside}) {
    if (part->defined()) *part = part->to(device);
  }
  Denoiser denoiser = make_unet_denoiser(ensemble, request, conditioning, start.beside, work);
  const bool is_held = is_held_to_picture(ensemble, request);
  if (is_held) denoiser = within_hole(std::move(denoiser), start.hole, start.picture, start.noise);

  const at::Tensor latents = run_sampler(resolved, start.x, denoiser, noise, work);
  return is_held ? start.picture.lerp(latents, start.hole) : latents;
}

at::Tensor Painter::refine(const Ensemble& ensemble, const Resolved& first,
                           const at::Tensor& latents, const std::vector<Tensors>& conditioning,
                           const Work& work) {
  const Request& resolved = first.request;
  const LoadedModel& refiner = ensemble.refiner.value();
  if (inpaints(&refiner))
    throw InputError("An inpainting model cannot refine through an interposer.");
  const VaeConfig& vae = refiner.architecture().vae;
  const Shape shape = latent_shape(resolved, vae);
  const at::Tensor unscaled = latents.div(ensemble.base.architecture().vae.scaling_factor);
  const at::Tensor picture =
      ensemble.interposer.value().convert(unscaled, shape).mul(vae.scaling_factor);
  require_finite(picture, "interposer");

  const int steps = resolved.steps.value();
  // It repaints no more than the model did.
  const auto own_steps = std::clamp(std::lround(steps * (1 - resolved.refiner_start.value())), 1L,
                                    std::ssize(first.schedule.steps));
  const Resolved last{resolved,
                      last_steps(refiner.model().diffusion, resolved, static_cast<int>(own_steps))};
  if (work.observer.wants_previews()) previewer_.fit(refiner, work);
  Noise noise(resolved.seed.value(), shape, profile_of(resolved),
              resolved.variation_strength ? 0 : 1);
  const at::Tensor x = picture.add(noise.draw(), last.schedule.steps.front().sigma)
                           .to(tensor_options(refiner.target(Part::UNet)).device());
  const at::Tensor nothing;
  return run_sampler(last, x, denoiser_of(refiner, resolved, conditioning, nothing, work), noise,
                     work)
      .cpu();
}

at::Tensor Painter::run_sampler(const Resolved& resolved, const at::Tensor& x,
                                const Denoiser& denoiser, Noise& noise, const Work& work) const {
  const StageMeter meter(work.stages, "denoise");
  Progress progress{.stage = "denoise", .total = std::ssize(resolved.schedule.steps)};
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
  return sample(resolved.request.sampler.value(), x,
                {resolved.schedule.steps, denoiser,
                 [&] { return noise.draw().to(x.device(), at::kFloat, true); }, step_done,
                 resolved.request.eta.value_or(0)});
}

}  // namespace overpaint
