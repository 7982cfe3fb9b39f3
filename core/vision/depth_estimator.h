#pragma once

#include "media/picture.h"
#include "runtime/managed_network.h"

namespace overpaint {

/// Depth Anything V2, from a file or a folder of transformers.
class DepthEstimator {
 public:
  /// Reads no weights. Throws InputError.
  DepthEstimator(const std::string& name, const Targets& targets, Runtime& runtime,
                 Observer& observer, const std::string& component = "depth");

  /// It must have been declared to the runtime before `estimate`.
  const ManagedNetwork& network() const { return network_; }
  /// The graph's shape for a picture of that size.
  static GraphShape shape_for(Size size);
  /// The nearest point is white, and the farthest black.
  Picture estimate(const Picture& picture, const JobContext& job) const;

 private:
  at::Tensor positions(int64_t rows, int64_t columns) const;

  ManagedNetwork network_;
};

}  // namespace overpaint
