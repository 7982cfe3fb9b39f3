#include "jobs/dry_run.h"

#include "base/errors.h"
#include "batch/outputs.h"
#include "jobs/batch_weights.h"

namespace overpaint {
namespace {

/// The seconds per pixel of one denoiser pass and of one VAE decode.
struct PixelCost {
  double pass = 0;
  double decode = 0;
};

PixelCost measure_cost(EngineState& engine, Request resolved, const Observer& observer) {
  resolved.steps = 2;
  remove_second_pass(resolved);
  if (resolved.strength > 0) resolved.strength = 1;
  Observer silent(observer.stop());
  Stages stages;
  engine.generate(resolved, silent, stages);
  const auto pixels = static_cast<double>(resolved.size->area());
  return {stages["denoise"].seconds / unet_passes(resolved) / pixels,
          (stages["decode"].seconds + stages["upscale"].seconds) / pixels};
}

}  // namespace

Json dry_run(EngineState& engine, const Batch& batch, Shard shard, Observer& observer) {
  // The typical size of Stable Diffusion's pictures as PNGs.
  constexpr double kBytesPerPixel = 1.6;
  using Name = std::optional<std::string>;
  // The key is the model, the precision, the eager setting, the device, the upscaler, and whether
  // that runs alone.
  std::map<std::tuple<Name, Name, bool, Name, Name, bool>, PixelCost> costs;
  int64_t pictures = 0;
  int64_t done = 0;
  double seconds = 0;
  double bytes = 0;
  Texts problems;
  BatchWeights weights(engine, observer);
  for (int64_t turn = shard.index; turn < batch.size(); turn += shard.count, ++pictures) {
    throw_if_cancelled(observer.stop());
    BatchItem item = batch.item(batch.index_in_turn(turn));
    weights.add_if_saved(item);
    if (finished_record(item)) {
      ++done;
      continue;
    }
    if (!item.notice.empty()) observer.notice(item.notice);
    try {
      check_way_is_clear(item);
      const Request resolved = engine.validate(item.load(), observer);
      const std::tuple model(resolved.model, resolved.dtype, resolved.eager == true,
                             resolved.device, resolved.upscaler, only_enlarges(resolved));
      if (!costs.contains(model)) costs[model] = measure_cost(engine, resolved, observer);
      const auto pixels = static_cast<double>(resolved.size->area());
      const auto final_pixels = static_cast<double>(second_pass_of(resolved).size.value().area());
      seconds +=
          pixels * costs[model].pass * unet_passes(resolved) + final_pixels * costs[model].decode;
      bytes += std::max(final_pixels * kBytesPerPixel,
                        resolved.mask ? static_cast<double>(resolved.image->bytes->size()) : 0);
    } catch (const InputError& error) {
      problems.push_back(str("Picture ", item.index + 1, ": ", error.what()));
      observer.problem(problems.back());
    }
  }
  return {{"pictures", pictures},
          {"done", done},
          {"seconds", seconds},
          {"bytes", std::llround(bytes)},
          {"problems", problems}};
}

}  // namespace overpaint
