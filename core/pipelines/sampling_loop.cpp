#include "pipelines/sampling_loop.h"

#include "runtime/recovery.h"
#include "sampling/samplers.h"

namespace overpaint {

at::Tensor run_sampler(const ResolvedRequest& request, const SamplingStart& start, Noise noise,
                       const MakeDenoiser& make_denoiser, const Previewer::Show& preview,
                       const std::string& title, const JobContext& job) {
  Progress progress{"denoise", request.is_second_pass() ? "the second pass" : "", 0,
                    std::ssize(request.schedule.steps)};
  Stopwatch stopwatch;
  const Denoiser denoiser = start.wrap_denoiser(make_denoiser([&](int64_t number, int64_t count) {
    progress.tile = number;
    progress.tiles = count;
    if (progress.share() > 0)
      progress.seconds_left = stopwatch.seconds() * (1 / progress.share() - 1);
    job.observer.progress(progress);
  }));

  const StageMeter meter(job.stages, "denoise");
  job.observer.progress(progress);
  stopwatch = {};
  const auto step_done = [&](const at::Tensor& estimate) {
    require_finite(estimate, title);
    if (preview) job.observer.preview(preview(estimate.slice(0, 0, 1)));
    progress.advance(stopwatch.seconds());
    job.observer.progress(progress);
  };
  const at::Tensor latents =
      sample(request.schedule_options.sampler, start.x,
             {.steps = request.schedule.steps,
              .denoise = denoiser,
              .noise = [&] { return noise.draw().to(start.x.device(), at::kFloat, true); },
              .step_done = step_done,
              .eta = request.eta,
              .clip_range = request.schedule.clip_range});
  return start.finish(latents).cpu();
}

}  // namespace overpaint
