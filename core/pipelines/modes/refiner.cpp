#include "pipelines/modes/refiner.h"

#include "pipelines/resolve.h"
#include "runtime/recovery.h"

namespace overpaint {

Denoiser with_refiner(Denoiser base, double cutoff, std::function<Denoiser()> make_refiner) {
  // Shared, so that no copy of the result keeps the base's lease alive.
  const auto current = std::make_shared<std::pair<Denoiser, bool>>(std::move(base), false);
  return [current, cutoff, make_refiner = std::move(make_refiner)](const at::Tensor& x,
                                                                   const Step& step) {
    auto& [denoiser, is_refining] = *current;
    if (step.timestep < cutoff && !std::exchange(is_refining, true)) {
      denoiser = nullptr;  // Ends the base's lease, in case the refiner needs its memory.
      denoiser = make_refiner();
    }
    return denoiser(x, step);
  };
}

RefiningPass::RefiningPass(const ModeContext& first_pass, const at::Tensor& latents)
    : request(first_pass.request),
      noise(seeded_noise(request, first_pass.pipeline.refiner.value().latent_format())) {
  const Model& refiner = first_pass.pipeline.refiner.value().model();
  if (refiner.capabilities.takes_mask)
    throw InputError("An inpainting model cannot refine through an interposer.");
  const at::Tensor picture =
      refiner.latent_format.normalise(first_pass.pipeline.interposer.value().convert(
          first_pass.model().latent_format().denormalise(latents), noise.shape()));
  require_finite(picture, "interposer");

  // The refiner repaints no more than the first pass did.
  const auto steps =
      std::clamp(std::lround(request.schedule_options.steps * (1 - request.refiner_start)), 1L,
                 std::ssize(request.schedule.steps));
  const NoiseProcess& process = refiner.noise_process();
  // The picture records one schedule, so both passes must use that one.
  request.schedule_options.spacing = request.schedule.spacing;
  request.schedule = last_steps(process, request.schedule_options, static_cast<int>(steps));
  start.x = first_pass.on_device(
      process.add_noise(picture, noise.draw(), request.schedule.steps.front().sigma));
}

}  // namespace overpaint
