#pragma once

#include "pipelines/conditioning.h"
#include "pipelines/original.h"
#include "pipelines/previewer.h"
#include "pipelines/resolve.h"
#include "sampling/denoiser.h"

namespace overpaint {

class Noise;

struct Painting {
  /// One for each of the batch.
  std::vector<Picture> pictures;
  /// The sampler's result, at the UNet's scale.
  at::Tensor latents;
  /// That scale.
  double scaling_factor;
  /// The request with all that was left to the engine filled in.
  Request request;
};

/// Text-to-image, img2img, inpainting and upscaling. Between pictures it keeps the prompts'
/// encodings and the input's, so a new seed only samples and decodes.
class Painter {
 public:
  /// Makes one batch: `count` is for front ends to expand. The ensemble has been declared.
  Painting paint(const Ensemble& ensemble, const Request& request, const Work& work);
  /// The first part of that: it reads the pictures and settles the settings.
  Resolved prepare(const Ensemble& ensemble, Request request, const Work& work);

 private:
  /// What the VAE makes of a picture.
  struct Posterior {
    /// All that it depends on.
    std::string key;
    at::Tensor mean;
    at::Tensor deviation;

    void update(const LoadedModel& model, const Request& resolved, Size size,
                const std::string& pixels_key, const std::function<at::Tensor()>& pixels,
                const Work& work);
  };

  /// What sampling begins with, at the latents' size. What a job has no use for is undefined.
  struct Start {
    at::Tensor x;
    at::Tensor picture;
    at::Tensor noise;
    at::Tensor hole;
    /// The channels that an inpainting or an upscaling model takes beside the latents.
    at::Tensor beside;
  };

  void encode_pictures(const Ensemble& ensemble, const Request& resolved, const Work& work);
  Start draw_start(const Ensemble& ensemble, const Resolved& resolved, Noise& noise) const;
  at::Tensor denoise(const Ensemble& ensemble, const Resolved& resolved,
                     const std::vector<std::vector<Tensors>>& conditioning, const Work& work);

  /// A refiner of another family repaints the finished latents, as img2img would their picture.
  at::Tensor refine(const Ensemble& ensemble, const Resolved& first, const at::Tensor& latents,
                    const std::vector<Tensors>& conditioning, const Work& work);
  at::Tensor run_sampler(const Resolved& resolved, const at::Tensor& x, const Denoiser& denoiser,
                         Noise& noise, const Work& work) const;

  /// The base's and the refiner's.
  std::array<Conditioner, 2> conditioners_;
  Original original_;
  Posterior picture_;
  /// Of the picture with its hole made grey, for inpainting models.
  Posterior rest_;
  Previewer previewer_;
};

}  // namespace overpaint
