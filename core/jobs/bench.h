#pragma once

#include "base/files.h"
#include "base/json.h"
#include "protocol/observer.h"
#include "runtime/plan.h"
#include "runtime/recording.h"

namespace overpaint {

struct BenchOptions {
  /// A published architecture with seeded weights, in place of a model.
  std::string architecture;
  int repeats = 3;
  /// A safetensors file to save the NHWC inputs and outputs in, to compare with another runtime.
  fs::path tensors;
};

/// Noise for each of the graph's inputs, but for timesteps and sizes, which are 500 + `seed`.
Tensors seeded_inputs(const Graph& graph, uint64_t seed);

/// Times a guided step (the UNet on a batch of two) and a VAE decode, each after one untimed run.
/// Uses the request's model, size, device, dtype, eager, tuning and threads.
Json bench(const Request& request, const BenchOptions& options, Observer& observer);

}  // namespace overpaint
