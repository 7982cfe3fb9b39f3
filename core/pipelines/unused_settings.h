// The settings that have no effect on a picture. They stay out of its metadata, with a notice.
#pragma once

#include "pipelines/resolve.h"

namespace overpaint {

/// `input` is the size of the picture to repaint, if there is one.
void unset_unused(Request& request, const Capabilities& capabilities, std::optional<Size> input);

/// Sends a notice for each setting of `asked`, and each option of the model's scheduler, that is
/// not followed.
void report_unused(const Request& asked, const Resolution& resolution, const Model& model,
                   Observer& observer);

}  // namespace overpaint
