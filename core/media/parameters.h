#pragma once

#include <string>

#include "settings/request.h"

namespace overpaint {

/// The settings of a resolved request as A1111's "parameters" text.
std::string parameters_text(const Request& request);

}  // namespace overpaint
