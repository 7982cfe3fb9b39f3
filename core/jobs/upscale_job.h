#pragma once

#include "settings/job_requests.h"
#include "vision/upscaler.h"

namespace overpaint {

/// Enlarges picture files with one upscaler, and no diffusion model.
class UpscaleJob {
 public:
  /// Throws InputError unless the file is an upscaler.
  UpscaleJob(const WeightSource& file, const UpscaleRequest& request, Observer& observer);

  /// Returns the enlarged picture as a file of the format that `name` has, with the transparency,
  /// the colour profile and the recorded settings of the original.
  std::string run(const PictureFile& file, const fs::path& name, const JobContext& job);
  std::vector<reply::Graph> take_graphs() { return runtime_.plans.take_uses(); }

 private:
  std::optional<double> scale_;
  std::optional<Size> size_;
  Runtime runtime_{Residency()};
  Upscaler upscaler_;
};

}  // namespace overpaint
