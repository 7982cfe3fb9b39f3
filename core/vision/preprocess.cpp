#include "vision/preprocess.h"

#include "vision/lines.h"

namespace overpaint {

Picture preprocess(Picture picture, const PreprocessRequest& request, const DepthEstimator* depth,
                   const JobContext& job) {
  if (request.kind == "depth") return depth->estimate(picture, job);
  if (request.kind == "canny")
    return canny(picture, request.low.value_or(kUsualCannyLow),
                 request.high.value_or(kUsualCannyHigh));
  if (request.kind == "lineart") return line_art(picture);
  if (request.kind == "scribble") return scribble(picture);
  return request.kind == "drawing" && is_drawing(picture) ? inverted(std::move(picture)) : picture;
}

}  // namespace overpaint
