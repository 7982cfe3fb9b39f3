#include "pipelines/model_denoiser.h"

#include <ATen/ops/cat.h>

#include "pipelines/controls/controlled_predictor.h"
#include "runtime/tiling.h"

namespace overpaint {
namespace {

/// Tiles are blended at every step, so they cannot drift apart (Bar-Tal et al., "MultiDiffusion").
Predictor tiled(const std::shared_ptr<ControlledPredictor>& predictor, const Shape& whole,
                const Shape& tile, const TileProgress& begins) {
  return [=](const at::Tensor& latents, double timestep) {
    if (tile == whole) return predictor->predict(latents, timestep, {0, 0});
    return in_tiles(
        latents, {whole.height, tile.height}, {whole.width, tile.width}, 1, 1,
        [&](const at::Tensor& part, TileCorner corner) {
          return predictor->predict(part, timestep, corner);
        },
        begins);
  };
}

Predictor with_extra_channels(Predictor predictor, const at::Tensor& channels) {
  return [=, predictor = std::move(predictor)](const at::Tensor& latents, double timestep) {
    return predictor(at::cat({latents, channels}, -1), timestep);
  };
}

}  // namespace

Size denoiser_tile(Size size, int side, const Model& model) {
  if (side == 0) return size;
  // An upscaling model takes any whole number of latents.
  const int step = model.capabilities.has(Feature::Upscaling) ? model.latent_format.size_factor
                                                              : model.capabilities.size_step;
  // A smaller tile would be nearly all overlap.
  constexpr int kFewestLatents = 24;
  const int least = model.capabilities.has(Feature::LanguageModel)
                        ? kFewestLatents * model.latent_format.size_factor
                        : 0;
  const int rounded = std::max(side, least) / step * step;
  return {std::min(size.width, rounded), std::min(size.height, rounded)};
}

Denoiser model_denoiser(const LoadedModel& model, const ResolvedRequest& request,
                        const PromptSchedule& prompts, const at::Tensor& extra_channels,
                        const ControlInputs& controls, const TileProgress& tile_begins,
                        const JobContext& job) {
  const Capabilities& capabilities = model.capabilities();
  const LatentFormat& format = model.latent_format();
  const Size tile = denoiser_tile(request.size, request.tile, model.model());
  const auto controlled =
      std::make_shared<ControlledPredictor>(model, request, tile, prompts, controls, job);
  Predictor predictor =
      tiled(controlled, format.shape(request.size, 1), format.shape(tile, 1), tile_begins);
  if (capabilities.takes_mask || capabilities.has(Feature::Upscaling))
    predictor = with_extra_channels(predictor, extra_channels);
  if (capabilities.uses_negative_prompt(request.guidance))
    predictor = guided(predictor, request.guidance, request.guidance_rescale);
  return [controlled, denoiser = make_denoiser(predictor, model.model().noise_process())](
             const at::Tensor& x, const Step& step) {
    controlled->set_step(step);
    return denoiser(x, step);
  };
}

}  // namespace overpaint
