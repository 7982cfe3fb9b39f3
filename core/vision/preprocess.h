#pragma once

#include "settings/job_requests.h"
#include "vision/depth_estimator.h"

namespace overpaint {

/// Makes a hint from the picture by the request's kind and thresholds. `depth` is needed only for
/// the kind "depth".
Picture preprocess(Picture picture, const PreprocessRequest& request, const DepthEstimator* depth,
                   const JobContext& job);

}  // namespace overpaint
