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

/// What both sides of a picture must be a multiple of.
int side_multiple(const Architecture& architecture);

/// The size that is asked for, else the input's, else the model's own, as near as it can be had.
Size choose_size(std::optional<Size> asked, std::optional<Size> input,
                 const Architecture& architecture, Observer& observer);

/// Fills in the model's defaults and adjusts what cannot be had, telling the observer of each
/// adjustment. `input` is the size of the picture to repaint, if there is one.
Resolved resolve(Request request, const Model& model, std::optional<Size> input,
                 Observer& observer);

/// So many of the request's steps, from the end.
Schedule last_steps(const Diffusion& diffusion, const Request& resolved, int count);

}  // namespace overpaint
