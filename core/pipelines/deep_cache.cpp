#include "pipelines/deep_cache.h"

namespace overpaint {
namespace {

bool adds_noise(const ResolvedRequest& request) {
  using enum Sampler;
  const Sampler sampler = request.schedule_options.sampler;
  if (sampler == Ddim) return request.eta > 0;
  return sampler != Euler && sampler != Heun && sampler != Dpmpp2m && sampler != UniPc;
}

}  // namespace

DeepCache::DeepCache(const ResolvedRequest& request)
    : all_steps_(request.schedule_options.steps),
      skipped_steps_(all_steps_ - std::min(all_steps_, request.schedule.steps.size())),
      adds_noise_(adds_noise(request)) {}

size_t DeepCache::interval_after(size_t step) const {
  constexpr size_t kManySteps = 16;
  const size_t place = skipped_steps_ + step;
  // Only a whole run removes fresh noise well, so these runs are counted back from the last step.
  if (adds_noise_ && place + 1 < all_steps_)
    return (all_steps_ - place - 2) % (all_steps_ < kManySteps ? 2 : 3) + 1;
  // The first third of a schedule decides the composition, so it bears less reuse.
  return all_steps_ < kManySteps || 3 * place < all_steps_ ? 2 : 4;
}

std::optional<Tensors> DeepCache::inputs_at(size_t step, double timestep) const {
  if (!last_.features.defined() || step >= last_.step + interval_after(last_.step))
    return std::nullopt;
  Tensors inputs = inputs_;
  inputs["deep_features"] = last_.features;
  // Fresh noise at each step leaves no trend to follow.
  if (!adds_noise_ && earlier_.features.defined() && earlier_.timestep != last_.timestep) {
    const double share = (timestep - last_.timestep) / (earlier_.timestep - last_.timestep);
    inputs["deep_features"] = last_.features.lerp(earlier_.features, share);
  }
  return inputs;
}

void DeepCache::store(size_t step, double timestep, Tensors inputs, at::Tensor features) {
  earlier_ = std::exchange(last_, {step, timestep, std::move(features)});
  inputs_ = std::move(inputs);
}

}  // namespace overpaint
