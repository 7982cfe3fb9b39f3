#pragma once

#include "pipelines/conditioner.h"
#include "pipelines/modes/modes.h"
#include "pipelines/previewer.h"
#include "pipelines/resolve.h"
#include "pipelines/sampling_loop.h"

namespace overpaint {

struct GeneratedPictures {
  /// One for each entry of the batch.
  std::vector<Picture> pictures;
  /// The sampler's result, in `latent_format`.
  at::Tensor latents;
  LatentFormat latent_format;
  /// See Resolution::recorded.
  Request recorded;
};

/// Makes pictures: it encodes the prompts, starts the mode, samples and decodes. It caches the
/// encodings of the prompts and of the input picture, so a new seed only samples and decodes.
class PictureGenerator {
 public:
  /// Makes one batch; front ends expand `count`. The pipeline's networks must have been declared.
  GeneratedPictures generate(const Pipeline& pipeline, const Request& request,
                             const JobContext& job);
  /// The first part of `generate`, which reads the input picture but no weights.
  Resolution prepare(const Pipeline& pipeline, Request request, const JobContext& job);

  /// True if no other prompt will follow, so that a language model can be freed once it has run.
  bool is_last_prompt = false;

 private:
  /// What steers the first or the second pass.
  struct Pass {
    ControlInputs controls;
    PromptSchedule prompts;
    /// Only the last pass has a refiner.
    std::optional<PromptSchedule> refiner_prompts = {};
  };

  Pass prepare_pass(const ModeContext& context, const Request& request,
                    std::span<const Reference> references, bool is_last);
  /// Returns the latents on the CPU. `first_pass` is undefined unless this is the second.
  at::Tensor run_pass(const ModeContext& context, const Pass& pass,
                      const at::Tensor& first_pass = {});
  /// `models` are those whose denoisers `make_denoiser` runs.
  at::Tensor denoise(const std::vector<const LoadedModel*>& models, const ControlInputs& controls,
                     const ModeContext& context, const SamplingStart& start,
                     const MakeDenoiser& make_denoiser);
  GeneratedPictures enlarge_alone(const Pipeline& pipeline, const Resolution& resolution) const;

  Conditioner base_conditioner_;
  Conditioner refiner_conditioner_;
  InputCache input_;
  Previewer previewer_;
};

}  // namespace overpaint
