#pragma once

#include "pipelines/conditioner.h"
#include "pipelines/modes/modes.h"
#include "pipelines/previewer.h"
#include "pipelines/resolve.h"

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
  /// `models` are those whose denoisers `make_denoiser` runs. Returns the latents on the CPU.
  at::Tensor denoise(const std::vector<const LoadedModel*>& models, const ControlInputs& controls,
                     const ResolvedRequest& request, const SamplingStart& start, const Noise& noise,
                     const std::function<Denoiser()>& make_denoiser, const JobContext& job);
  at::Tensor run_sampler(const ResolvedRequest& request, const at::Tensor& x,
                         const Denoiser& denoiser, const std::string& title, Noise noise,
                         const JobContext& job) const;

  Conditioner base_conditioner_;
  Conditioner refiner_conditioner_;
  InputCache input_;
  Previewer previewer_;
};

}  // namespace overpaint
