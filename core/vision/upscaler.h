#pragma once

#include "media/framing.h"
#include "models/upscaler_file.h"
#include "runtime/managed_network.h"

namespace overpaint {

/// An upscaler such as Real-ESRGAN, on its device. It works in tiles, so that memory does not grow
/// with the picture.
class Upscaler {
 public:
  /// Reads no weights. Throws InputError.
  Upscaler(const WeightSource& file, const Targets& targets, Runtime& runtime, Observer& observer,
           const std::string& component = "upscaler");

  /// It must have been declared to the runtime before `enlarge`.
  const ManagedNetwork& network() const { return network_; }
  /// The size that one run of the network gives.
  Size own_size(Size picture) const {
    return {picture.width * config_.scale, picture.height * config_.scale};
  }
  /// The graph's shape for a picture of that size, unless memory is short.
  GraphShape shape_for(Size picture) const {
    return tile_within(picture, usual_tile_area(picture));
  }

  /// Runs the network, again if much is left to enlarge, and brings the result to `size` with
  /// Lanczos's filter. Transparency is kept.
  Picture enlarge(Picture picture, Size size, const JobContext& job) const;

 private:
  Upscaler(const UpscalerFile& file, const Targets& targets, Runtime& runtime, Observer& observer,
           const std::string& component);

  int margin() const;
  int64_t usual_tile_area(Size picture) const;
  GraphShape tile_within(Size picture, int64_t area) const;
  Picture run(const Picture& picture, Size size, const JobContext& job) const;
  Picture run_in_tiles(const Picture& picture, Size size, const GraphShape& tile,
                       const JobContext& job) const;
  at::Tensor input_of(const Picture& picture, Region tile) const;
  Picture picture_of(const at::Tensor& output, const at::Tensor& input) const;

  UpscalerConfig config_;
  ManagedNetwork network_;
};

}  // namespace overpaint
