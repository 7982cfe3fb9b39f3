// The ways to make a picture. Each mode has a file of its own, and works for every family.
//
// Noise is drawn in diffusers' order: the picture's posterior, the initial noise, the masked
// picture's posterior, and then each step's.
#pragma once

#include "pipelines/controls/control_inputs.h"
#include "pipelines/pipeline.h"
#include "pipelines/posterior_cache.h"
#include "pipelines/reference_pictures.h"
#include "sampling/denoiser.h"

namespace overpaint {

/// The input pictures and their encodings, which are kept from one job to the next.
struct InputCache {
  InputPicture picture;
  PosteriorCache whole;
  /// For inpainting models, which see the picture with its masked part made grey.
  PosteriorCache masked;
  ReferencePictures references;
  ControlPictures controls;
};

/// What a mode works with.
struct ModeContext {
  const Pipeline& pipeline;
  const ResolvedRequest& request;
  InputCache& input;
  Noise& noise;
  const JobContext& job;

  const LoadedModel& model() const { return pipeline.base; }
  /// The sampler works on the denoiser's device, so that nothing leaves a GPU within a step.
  at::Tensor on_device(const at::Tensor& tensor) const;
};

/// What a mode gives the sampler. The tensors are on the denoiser's device.
struct SamplingStart {
  /// The noisy latents at the first step.
  at::Tensor x;
  /// What an inpainting or an upscaling model takes with the latents; otherwise undefined.
  at::Tensor extra_channels = {};
  std::function<Denoiser(Denoiser)> wrap_denoiser = std::identity();
  /// Turns the sampler's result into the final latents.
  std::function<at::Tensor(at::Tensor)> finish = std::identity();
};

/// The references that the model is given: the request's and, for some models, the picture that is
/// inpainted. It draws no noise.
std::vector<Reference> encode_references(const ModeContext& context);

/// Runs the request's mode or, given the latents of a first pass, starts the second.
SamplingStart start_sampling(const ModeContext& context, const at::Tensor& first_pass = {});

SamplingStart start_text_to_image(const ModeContext& context);
SamplingStart start_image_to_image(const ModeContext& context);
SamplingStart start_inpainting(const ModeContext& context);
SamplingStart start_upscaling(const ModeContext& context);
SamplingStart start_second_pass(const ModeContext& context, const at::Tensor& first_pass);

// The parts that modes share.

/// The request's streams of noise, one for each picture.
Noise seeded_noise(const ResolvedRequest& request, const LatentFormat& format);
/// The next draw, with the variation seed's noise mixed in.
at::Tensor initial_noise(const ModeContext& context);
/// The input picture's normalised latents.
at::Tensor picture_latents(const ModeContext& context);
/// `latents` with noise of the first step's level.
at::Tensor noised_for_first_step(const ModeContext& context, const at::Tensor& latents,
                                 const at::Tensor& noise);
/// The mask and the masked picture's latents, for an inpainting model.
at::Tensor inpainting_channels(const ModeContext& context);

}  // namespace overpaint
