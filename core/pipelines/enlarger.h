#pragma once

#include "models/adapter.h"
#include "vision/upscaler.h"

namespace overpaint {

/// What the setting `upscaler` or `hires-upscaler` names: a filter or a network, for latents or for
/// pixels.
class Enlarger {
 public:
  /// Reads only an adapter's weights. Throws InputError.
  Enlarger(const std::string& name, const std::string& component, const Targets& targets,
           Runtime& runtime, Observer& observer);

  bool works_on_latents() const { return adapter_ || filter_.starts_with("latent"); }
  /// Null unless it is a network for pixels.
  const Upscaler* upscaler() const { return upscaler_ ? &*upscaler_ : nullptr; }
  /// Equal for enlargers of pixels that give equal pictures.
  size_t version() const;

  /// Takes the VAE's latents, which are not normalised.
  at::Tensor enlarge(const at::Tensor& latents, const Shape& shape) const;
  Picture enlarge(Picture picture, Size size, const JobContext& job) const;

 private:
  /// One of kResizeFilters, or empty for a file.
  std::string filter_;
  std::optional<Adapter> adapter_;
  std::optional<Upscaler> upscaler_;
};

}  // namespace overpaint
