#pragma once

#include "pipelines/loaded_model.h"

namespace overpaint {

/// Turns a request's prompts into the UNet's steady inputs, and remembers the latest of them.
class Conditioner {
 public:
  explicit Conditioner(LoadedModel& model) : model_(model) {}

  /// A batch of one or, for classifier-free guidance, of two with the negative prompt first.
  Tensors inputs(const Request& resolved, const Work& work);

 private:
  struct Encoding {
    std::optional<std::pair<std::string, int>> text_and_clip_skip;
    at::Tensor context;
    at::Tensor pooled;
    int dropped_tokens = 0;
  };

  void update(Encoding& encoding, const std::string& text, int clip_skip, const Work& work);

  LoadedModel& model_;
  Encoding prompt_;
  Encoding negative_;
};

/// Whether each step runs the UNet on the negative prompt too.
bool uses_negative_prompt(const Architecture& architecture, double guidance);

}  // namespace overpaint
