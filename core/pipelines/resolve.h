#pragma once

#include "models/model.h"
#include "models/resolved_request.h"

namespace overpaint {

struct Resolution {
  ResolvedRequest resolved;
  /// The same as settings, for the picture's metadata. Those that have no effect are unset.
  Request recorded;
  std::optional<ResolvedRequest> second_pass = {};
};

/// Fills in the model's defaults and adjusts what cannot be done, with a notice for each
/// adjustment. `input` is the size of the picture to repaint, if there is one.
Resolution resolve(Request request, const Model& model, std::optional<Size> input,
                   Observer& observer);

/// The nearest size that the model takes to the requested one, else to the input's, else its own.
Size choose_size(std::optional<Size> asked, std::optional<Size> input,
                 const Capabilities& capabilities, Observer& observer);

/// The schedule without all but its last `count` steps.
Schedule last_steps(const NoiseProcess& process, const ScheduleOptions& options, int count);

/// The setting `hires-upscaler`, or its default for the model.
std::string hires_upscaler_of(const Request& request, const Capabilities& capabilities);

/// The profile that `resolve` will choose.
Profile profile_for(Request request, const Capabilities& capabilities);

Fit fit_of(const Request& request);

}  // namespace overpaint
