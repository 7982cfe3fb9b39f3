// What a stage does when memory runs out, or its numbers overflow.
#pragma once

#include "base/errors.h"
#include "pipelines/loaded_model.h"

namespace overpaint {

/// Ways to do a component's work in less memory.
struct Economies {
  /// Takes the next one and tells the user, or says that there is none left.
  std::function<bool()> take_next = [] { return false; };
  /// What the way in use needs.
  std::function<int64_t()> needed_bytes;
};

/// Repeats `attempt` for as long as it runs out of memory and something can be done: first the
/// other components leave, and then each economy is taken. Throws OutOfMemory after the last.
void until_it_fits(const LoadedModel& model, const std::string& component, const Work& work,
                   const std::function<void()>& attempt, const Economies& economies = {});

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

/// Runs `stage` and, if it throws NotFinite, once more with that part of the models in a wider
/// precision, which they then keep.
void retry_wider(const std::vector<const LoadedModel*>& models, Part part, const Work& work,
                 const std::function<void()>& stage);

}  // namespace overpaint
