#pragma once

#include "pipelines/conditioning.h"
#include "pipelines/previewer.h"
#include "pipelines/resolve.h"

namespace overpaint {

struct Painting {
  /// One for each of the batch, at seed + index.
  std::vector<Picture> pictures;
  /// The sampler's result, at the UNet's scale.
  at::Tensor latents;
  /// The request with all that was left to the engine filled in.
  Request request;
};

/// Text-to-image and img2img. Between pictures it keeps the prompts' encodings and the input's,
/// so a new seed only samples and decodes.
class Painter {
 public:
  /// Makes one batch: `count` is for front ends to expand. The ensemble has been declared.
  Painting paint(const Ensemble& ensemble, const Request& request, const Work& work);

 private:
  /// What the VAE makes of a picture.
  struct Posterior {
    /// All that it depends on but the picture.
    std::string key;
    at::Tensor mean;
    at::Tensor deviation;

    void update(const LoadedModel& model, const Request& resolved,
                const std::function<at::Tensor()>& pixels, const Work& work);
  };

  struct Input {
    std::shared_ptr<const std::string> file;
    Picture picture;
    Posterior posterior = {};
  };

  Input& read_input(const PictureFile& file, const Work& work);
  at::Tensor denoise(const Ensemble& ensemble, const Resolved& resolved, const Input* input,
                     const std::vector<std::vector<Tensors>>& conditioning, const Work& work);

  /// The base's and the refiner's.
  std::array<Conditioner, 2> conditioners_;
  std::optional<Input> input_;
  /// Of a picture that is masked all over, for inpainting models.
  Posterior blank_;
  Previewer previewer_;
};

}  // namespace overpaint
