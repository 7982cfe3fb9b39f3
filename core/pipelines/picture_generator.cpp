#include "pipelines/picture_generator.h"

#include <c10/core/InferenceMode.h>

#include "pipelines/model_denoiser.h"
#include "pipelines/modes/enlarging.h"
#include "pipelines/modes/refiner.h"
#include "pipelines/tiled_vae.h"
#include "runtime/recovery.h"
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

bool upscales_pixels(const Pipeline& pipeline) {
  return pipeline.upscaler && !pipeline.upscaler->works_on_latents();
}

void record_target(Request& recorded, const Target& target) {
  recorded.device = device_name(target);
  recorded.dtype = name_of(target.precision);
}

}  // namespace

Resolution PictureGenerator::prepare(const Pipeline& pipeline, Request request,
                                     const JobContext& job) {
  const Model& model = pipeline.base.model();
  model.require_vae();
  if (request.mask && !request.image) throw InputError("A mask needs a picture to repaint.");
  std::optional<Size> input_size;
  if (request.image) input_size = input_.picture.load(request, model, job);
  if (input_size && !request.mask && upscales_pixels(pipeline)) {
    if (only_enlarges(request))
      return resolve_enlarging(request, *input_size, *pipeline.upscaler, model);
    choose_refining_tiles(request, *input_size, model.capabilities);
  }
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

  const bool enlarges = resolved.uses_upscaler && upscales_pixels(pipeline);
  input_.picture.enlarge(enlarges ? &*pipeline.upscaler : nullptr, resolved.size, resolved.fit,
                         job);
  if (resolved.mode == Mode::Enlarging) return enlarge_alone(pipeline, resolution);

  // Each pass draws its noise from the start of the seed's stream.
  const ResolvedRequest& last_request = resolution.second_pass ? *resolution.second_pass : resolved;
  Noise noise = seeded_noise(resolved, base.latent_format());
  Noise second_noise = seeded_noise(last_request, base.latent_format());
  const ModeContext context{pipeline, resolved, input_, noise, job};
  const ModeContext second_context{pipeline, last_request, input_, second_noise, job};

  base_conditioner_.start_job();
  refiner_conditioner_.start_job();
  const std::vector<Reference> references = encode_references(context);
  const Pass first = prepare_pass(context, request, references, !resolution.second_pass);
  std::optional<Pass> second;
  if (resolution.second_pass) second = prepare_pass(second_context, request, references, true);
  if (is_last_prompt) unload_large_encoders(pipeline);

  at::Tensor latents = run_pass(context, first);
  if (second) latents = run_pass(second_context, *second, latents);

  const LoadedModel& last = pipeline.interposer ? pipeline.refiner.value() : base;
  GeneratedPictures result{{}, latents, last.latent_format(), resolution.recorded};
  record_target(result.recorded, base.denoiser().target());
  for (const at::Tensor& one : latents.split(1)) {
    Picture picture =
        to_picture(vae_decode(last, last.latent_format().denormalise(one), resolved.vae_tile, job));
    if (resolved.mode == Mode::Inpainting) picture = input_.picture.composite(picture);
    result.pictures.push_back(std::move(picture));
  }
  return result;
}

GeneratedPictures PictureGenerator::enlarge_alone(const Pipeline& pipeline,
                                                  const Resolution& resolution) const {
  const ResolvedRequest& request = resolution.resolved;
  GeneratedPictures result{
      std::vector(request.batch,
                  input_.picture.framed(input_.picture.picture(), request, request.size)),
      {},
      {},
      resolution.recorded};
  record_target(result.recorded, pipeline.base.denoiser().target());
  return result;
}

PictureGenerator::Pass PictureGenerator::prepare_pass(const ModeContext& context,
                                                      const Request& request,
                                                      std::span<const Reference> references,
                                                      bool is_last) {
  const auto& [pipeline, resolved, input, noise, job] = context;
  Pass pass{input_.controls.prepare(pipeline.controls, request, resolved, input_.picture, job), {}};
  pass.prompts = base_conditioner_.condition(pipeline.base, pipeline, resolved, job, references,
                                             pass.controls);
  if (!pipeline.refiner || !is_last) return pass;
  if (pass.controls.extras != ExtraInputs() || !pass.controls.region_masks.empty())
    job.observer.notice("Controls and regions have no effect on the refiner's steps.");
  // A refiner behind an interposer could not read the references' latents.
  pass.refiner_prompts =
      refiner_conditioner_.condition(*pipeline.refiner, pipeline, resolved, job,
                                     references.first(pipeline.interposer ? 0 : references.size()));
  return pass;
}

at::Tensor PictureGenerator::run_pass(const ModeContext& context, const Pass& pass,
                                      const at::Tensor& first_pass) {
  const Pipeline& pipeline = context.pipeline;
  const JobContext& job = context.job;
  const SamplingStart start = start_sampling(context, first_pass);
  // Stages that had nothing to do are reported too.
  for (const char* stage : {"text", "encode"}) {
    if (!job.stages.contains(stage)) const StageMeter idle(job.stages, stage);
  }

  const ControlInputs no_controls;
  const auto refiner_denoiser = [&](const ResolvedRequest& request, const TileProgress& progress) {
    return model_denoiser(*pipeline.refiner, request, *pass.refiner_prompts, start.extra_channels,
                          no_controls, progress, job);
  };
  const auto first_denoiser = [&](const TileProgress& progress) {
    Denoiser denoiser = model_denoiser(pipeline.base, context.request, pass.prompts,
                                       start.extra_channels, pass.controls, progress, job);
    if (!pass.refiner_prompts || pipeline.interposer) return denoiser;
    const double cutoff =
        pipeline.base.model().noise_process().timestep_after(context.request.refiner_start);
    return with_refiner(std::move(denoiser), cutoff,
                        std::bind_front(refiner_denoiser, std::cref(context.request), progress));
  };
  at::Tensor latents = denoise(pipeline.models(), pass.controls, context, start, first_denoiser);
  if (!pass.refiner_prompts || !pipeline.interposer) return latents;

  RefiningPass refining(context, latents);
  return denoise({&*pipeline.refiner}, no_controls,
                 {pipeline, refining.request, input_, refining.noise, job}, refining.start,
                 std::bind_front(refiner_denoiser, std::cref(refining.request)));
}

at::Tensor PictureGenerator::denoise(const std::vector<const LoadedModel*>& models,
                                     const ControlInputs& controls, const ModeContext& context,
                                     const SamplingStart& start,
                                     const MakeDenoiser& make_denoiser) {
  const JobContext& job = context.job;
  Previewer::Show preview;
  if (job.observer.wants_previews()) {
    const std::optional<ManagedNetwork>& decoder = context.pipeline.preview_decoder;
    const bool suits = decoder && models.front() == &context.model();
    preview =
        previewer_.prepare(*models.front(), suits ? &*decoder : nullptr, context.request.size, job);
  }
  std::vector<ManagedNetwork> networks;
  std::ranges::transform(models, std::back_inserter(networks), &LoadedModel::denoiser);
  for (const ControlInputs::Hint& hint : controls.hints) networks.push_back(hint.control->network);
  at::Tensor latents;
  retry_wider(networks, job, [&] {
    latents = run_sampler(context.request, start, context.noise.clone(), make_denoiser, preview,
                          networks.front().spec().title, job);
  });
  return latents;
}

}  // namespace overpaint
