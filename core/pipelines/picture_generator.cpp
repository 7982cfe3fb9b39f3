#include "pipelines/picture_generator.h"

#include <c10/core/InferenceMode.h>

#include "pipelines/model_denoiser.h"
#include "pipelines/modes/refiner.h"
#include "pipelines/tiled_vae.h"
#include "runtime/recovery.h"
#include "sampling/samplers.h"
#include "vision/pixels.h"

namespace overpaint {
namespace {

void unload_large_encoders(const Pipeline& pipeline) {
  for (const LoadedModel* model : pipeline.models()) {
    if (!model->capabilities().has(Feature::LanguageModel)) continue;
    for (const ManagedNetwork& encoder : model->prompt_encoders()) {
      Residency& residency = encoder.runtime().residency;
      Component& component = residency.component(encoder.component());
      if (component.is_resident() && !component.pinned)
        residency.discard(encoder.component(), "No other prompt follows");
    }
  }
}

}  // namespace

Resolution PictureGenerator::prepare(const Pipeline& pipeline, Request request,
                                     const JobContext& job) {
  const Model& model = pipeline.base.model();
  model.require_vae();
  if (request.mask && !request.image) throw InputError("A mask needs a picture to repaint.");
  std::optional<Size> input_size;
  if (request.image) input_size = input_.picture.load(request, model, job);
  input_.references.load(request, model, job);
  input_.controls.load(request, model, job);
  return resolve(request, model, input_size, job.observer);
}

GeneratedPictures PictureGenerator::generate(const Pipeline& pipeline, const Request& request,
                                             const JobContext& job) {
  const c10::InferenceMode inference;
  const LoadedModel& base = pipeline.base;
  const Resolution resolution = prepare(pipeline, request, job);
  const ResolvedRequest& resolved = resolution.resolved;

  Noise noise = seeded_noise(resolved, base.latent_format());
  const ModeContext context{pipeline, resolved, input_, noise, job};

  const std::vector<Reference> references = encode_references(context);
  const ControlInputs controls =
      input_.controls.prepare(pipeline.controls, request, resolved, input_.picture, job);
  const ControlInputs no_controls;
  if (pipeline.refiner && (controls.extras != ExtraInputs() || !controls.region_masks.empty()))
    job.observer.notice("Controls and regions have no effect on the refiner's steps.");
  const std::vector<Conditioning> base_passes =
      base_conditioner_.condition(base, pipeline, resolved, job, references, controls);
  std::vector<Conditioning> refiner_passes;
  if (pipeline.refiner) {
    // A refiner behind an interposer could not read the references' latents.
    const std::span<const Reference> shared(references.data(),
                                            pipeline.interposer ? 0 : references.size());
    refiner_passes =
        refiner_conditioner_.condition(*pipeline.refiner, pipeline, resolved, job, shared);
  }
  if (is_last_prompt) unload_large_encoders(pipeline);

  const SamplingStart start = start_sampling(context);
  // Stages that had nothing to do are reported too.
  for (const char* stage : {"text", "encode"}) {
    if (!job.stages.contains(stage)) const StageMeter idle(job.stages, stage);
  }

  const auto refiner_denoiser = [&] {
    return model_denoiser(*pipeline.refiner, resolved, refiner_passes, start.extra_channels,
                          no_controls, job);
  };
  const auto first_denoiser = [&] {
    Denoiser denoiser =
        model_denoiser(base, resolved, base_passes, start.extra_channels, controls, job);
    if (!pipeline.refiner || pipeline.interposer) return denoiser;
    const double cutoff = base.model().noise_process().timestep_after(resolved.refiner_start);
    return with_refiner(std::move(denoiser), cutoff, refiner_denoiser);
  };
  at::Tensor latents =
      denoise(pipeline.models(), controls, resolved, start, noise, first_denoiser, job);
  const LoadedModel& last = pipeline.interposer ? pipeline.refiner.value() : base;
  if (pipeline.interposer) {
    const RefiningPass pass(context, latents);
    latents =
        denoise({&last}, no_controls, pass.request, pass.start, pass.noise, refiner_denoiser, job);
  }

  GeneratedPictures result{{}, latents, last.latent_format(), resolution.recorded};
  result.recorded.device = device_name(base.denoiser().target());
  result.recorded.dtype = name_of(base.denoiser().target().precision);
  for (const at::Tensor& one : latents.split(1)) {
    Picture picture =
        to_picture(vae_decode(last, last.latent_format().denormalise(one), resolved.vae_tile, job));
    if (resolved.mode == Mode::Inpainting) picture = input_.picture.composite(picture);
    result.pictures.push_back(std::move(picture));
  }
  return result;
}

at::Tensor PictureGenerator::denoise(const std::vector<const LoadedModel*>& models,
                                     const ControlInputs& controls, const ResolvedRequest& request,
                                     const SamplingStart& start, const Noise& noise,
                                     const std::function<Denoiser()>& make_denoiser,
                                     const JobContext& job) {
  if (job.observer.wants_previews()) previewer_.fit(*models.front(), job);
  std::vector<ManagedNetwork> networks;
  std::ranges::transform(models, std::back_inserter(networks), &LoadedModel::denoiser);
  for (const ControlInputs::Hint& hint : controls.hints) networks.push_back(hint.control->network);
  at::Tensor latents;
  retry_wider(networks, job, [&] {
    latents = run_sampler(request, start.x, start.wrap_denoiser(make_denoiser()),
                          networks.front().spec().title, noise.clone(), job);
  });
  return start.finish(latents).cpu();
}

at::Tensor PictureGenerator::run_sampler(const ResolvedRequest& request, const at::Tensor& x,
                                         const Denoiser& denoiser, const std::string& title,
                                         Noise noise, const JobContext& job) const {
  const StageMeter meter(job.stages, "denoise");
  Progress progress{.stage = "denoise", .total = std::ssize(request.schedule.steps)};
  job.observer.progress(progress);
  const Stopwatch stopwatch;
  const auto step_done = [&](const at::Tensor& estimate) {
    require_finite(estimate, title);
    if (job.observer.wants_previews())
      job.observer.preview(previewer_(estimate.slice(0, 0, 1).cpu()));
    const double seconds_each = stopwatch.seconds() / static_cast<double>(++progress.done);
    progress.seconds_left = seconds_each * static_cast<double>(progress.total - progress.done);
    job.observer.progress(progress);
  };
  return sample(request.schedule_options.sampler, x,
                {.steps = request.schedule.steps,
                 .denoise = denoiser,
                 .noise = [&] { return noise.draw().to(x.device(), at::kFloat, true); },
                 .step_done = step_done,
                 .eta = request.eta,
                 .clip_range = request.schedule.clip_range});
}

}  // namespace overpaint
