#include "jobs/upscale_job.h"

#include <c10/core/InferenceMode.h>

#include <cmath>

#include "media/tagged_picture.h"

namespace overpaint {

UpscaleJob::UpscaleJob(const WeightSource& file, const UpscaleRequest& request, Observer& observer)
    : scale_(request.scale),
      size_(request.size),
      upscaler_(file, choose_targets(request, observer), runtime_, observer) {
  if (scale_ && size_) throw InputError("Enlarging takes a scale or a size, not both.");
  runtime_.plans.choose_tuning(request);
  runtime_.plans.offer(request.graphs);
  runtime_.declare({upscaler_.network()});
  if (request.memory_limit) runtime_.residency.set_limit(request.memory_limit->count);
}

std::string UpscaleJob::run(const PictureFile& file, const fs::path& name, const JobContext& job) {
  const c10::InferenceMode inference;
  TaggedPicture tagged = decode_tagged_picture(file);
  for (const std::string& notice : tagged.notices) job.observer.notice(notice);
  const Size own = tagged.picture.size;
  Size size = upscaler_.own_size(own);
  // A size is a box that the picture fills as far as its shape allows.
  const auto scale =
      size_ ? std::min(1.0 * size_->width / own.width, 1.0 * size_->height / own.height) : scale_;
  const auto scaled = [&](int side) {
    return std::max(1, static_cast<int>(std::lround(side * *scale)));
  };
  if (scale) size = {scaled(own.width), scaled(own.height)};
  tagged.picture = upscaler_.enlarge(std::move(tagged.picture), size, job);
  job.observer.progress({"save", name.filename().string()});
  return encode_tagged_picture(name, tagged);
}

}  // namespace overpaint
