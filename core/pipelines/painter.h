#pragma once

#include "pipelines/conditioning.h"
#include "pipelines/previewer.h"
#include "pipelines/resolve.h"
#include "sampling/denoiser.h"

namespace overpaint {

struct Painting {
  Picture picture;
  /// The sampler's result, at the UNet's scale.
  at::Tensor latents;
  /// The request with all that was left to the engine filled in.
  Request request;
};

/// Text-to-image and img2img with one model. Between pictures it keeps the prompts' encodings and
/// the input's, so a new seed only samples and decodes.
class Painter {
 public:
  Painter(std::shared_ptr<const Model> model, const Target& target);

  const Target& target() const { return model_.target(); }

  /// Makes one picture: `count` is for front ends to expand.
  Painting paint(const Request& request, const Work& work);

 private:
  struct Input {
    std::shared_ptr<const std::string> file;
    Picture picture;
    /// The VAE's posterior at the size last asked for.
    Size encoded_size = {};
    at::Tensor mean = {};
    at::Tensor deviation = {};
  };

  Input& read_input(const PictureFile& file, const Work& work);
  void encode(Input& input, Size size, const Work& work);
  at::Tensor denoise(const Resolved& resolved, const Input* input, const Tensors& conditioning,
                     const Work& work);
  Picture decode(const at::Tensor& latents, Size size, const Work& work);
  Size latent_size(Size size) const;

  LoadedModel model_;
  Conditioner conditioner_;
  std::optional<Input> input_;
  std::optional<Previewer> previewer_;
};

}  // namespace overpaint
