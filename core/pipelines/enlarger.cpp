#include "pipelines/enlarger.h"

#include <ATen/ops/_upsample_bicubic2d_aa.h>
#include <ATen/ops/_upsample_nearest_exact2d.h>
#include <ATen/ops/upsample_bicubic2d.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/upsample_nearest2d.h>

#include "media/resampling.h"
#include "models/locate.h"
#include "runtime/recovery.h"
#include "weights/weights_file.h"

namespace overpaint {

Enlarger::Enlarger(const std::string& name, const std::string& component, const Targets& targets,
                   Runtime& runtime, Observer& observer) {
  if (is_resize_filter(name)) {
    filter_ = name;
    return;
  }
  const Location location = locate(name, FileKind::Upscaler, observer);
  if (location.folder)
    throw InputError("An upscaler is one file, and ", fs::path(name), " is a folder.");
  const WeightSource file = open_weights_file(location.file);
  if (identify_upscaler(file)) {
    upscaler_.emplace(file, targets, runtime, observer, component);
  } else {
    adapter_ = Adapter::read(file, Adapter::Kind::Upscaler);
  }
}

size_t Enlarger::version() const {
  if (!upscaler_) return 0;
  const Target target = upscaler_->network().target();
  return next_version(upscaler_->network().spec().weights.version(),
                      str(device_name(target), name_of(target.precision), target.eager));
}

at::Tensor Enlarger::enlarge(const at::Tensor& latents, const Shape& shape) const {
  if (adapter_) {
    at::Tensor converted = adapter_->convert(latents, shape);
    require_finite(converted, "latent upscaler");
    return converted;
  }
  const at::Tensor planes = latents.permute({0, 3, 1, 2}).contiguous();
  const std::array size{shape.height, shape.width};
  const auto resized = [&] {
    if (filter_ == "latent-bicubic") return at::upsample_bicubic2d(planes, size, false);
    if (filter_ == "latent-bicubic-antialiased")
      return at::_upsample_bicubic2d_aa(planes, size, false);
    if (filter_ == "latent-nearest") return at::upsample_nearest2d(planes, size);
    if (filter_ == "latent-nearest-exact") return at::_upsample_nearest_exact2d(planes, size);
    return at::upsample_bilinear2d(planes, size, false);
  };
  return resized().permute({0, 2, 3, 1}).contiguous();
}

Picture Enlarger::enlarge(Picture picture, Size size, const JobContext& job) const {
  if (upscaler_) return upscaler_->enlarge(std::move(picture), size, job);
  const StageMeter meter(job.stages, "upscale");
  return resize_lanczos(std::move(picture), size);
}

}  // namespace overpaint
