#pragma once

#include "models/model.h"
#include "sampling/schedule.h"

namespace overpaint {

/// A request with every setting that matters filled in, and the steps that it comes to.
struct Resolved {
  Request request;
  /// For img2img, only the steps that run.
  Schedule schedule;
};

/// Fills in the model's defaults and adjusts what cannot be had, telling the observer of each
/// adjustment. `input` is the size of the picture to repaint, if there is one.
Resolved resolve(Request request, const Model& model, std::optional<Size> input,
                 Observer& observer);

}  // namespace overpaint
