// What a stage does when memory runs out, or when its numbers overflow.
#pragma once

#include <span>

#include "base/errors.h"
#include "runtime/managed_network.h"

namespace overpaint {

/// A stage's ways to run a network in less memory, such as smaller tiles.
struct MemoryFallbacks {
  /// Switches to the next way, with a notice. Returns false if there is none left.
  std::function<bool()> try_next = [] { return false; };
  /// The memory that the current way needs, for the error message.
  std::function<int64_t()> needed_bytes;
};

/// Repeats `attempt` for as long as it runs out of memory and something can be done: first the
/// other components are evicted, and then each fallback is tried. Throws OutOfMemory after the
/// last.
void until_it_fits(const ManagedNetwork& network, const JobContext& job,
                   const std::function<void()>& attempt, const MemoryFallbacks& fallbacks = {});

class NotFinite : public Error {
 public:
  explicit NotFinite(const std::string& name)
      : Error("The ", name,
              " gave values that are not finite, so its weights are probably damaged."),
        producer(name) {}

  std::string producer;
};

/// Throws NotFinite, so that a failure never becomes a black picture.
void require_finite(const at::Tensor& values, const std::string& producer);

/// Runs `stage`. If it throws NotFinite, runs it once more with the networks in a wider precision,
/// which they then keep.
void retry_wider(std::span<const ManagedNetwork> networks, const JobContext& job,
                 const std::function<void()>& stage);

/// Loads a network that runs once for a picture, and runs it in the stage "encode", with both of
/// the remedies above.
Tensors run_once(const ManagedNetwork& network, const GraphShape& shape, const Tensors& inputs,
                 const JobContext& job);

}  // namespace overpaint
