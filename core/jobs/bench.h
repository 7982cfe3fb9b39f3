#pragma once

#include "base/files.h"
#include "base/json.h"
#include "protocol/observer.h"

namespace overpaint {

struct BenchOptions {
  /// A published architecture with seeded weights, in place of a model.
  std::string architecture;
  int repeats = 3;
  /// A safetensors file for the inputs and outputs, in NHWC, for a peer to be compared with.
  fs::path tensors;
};

/// Times a guided step (the UNet on a batch of two) and a VAE decode, each after one untimed run.
/// Of the request, the model, size, device, dtype, eager, tuning and threads count.
Json bench(const Request& request, const BenchOptions& options, Observer& observer);

}  // namespace overpaint
