// A second pass in the "parameters" text, as A1111's hires fix writes it.
#pragma once

#include "media/control_parameters.h"

namespace overpaint {

/// The pairs that record the request's second pass. A1111 keeps its strength in "Denoising
/// strength".
ParameterPairs hires_parameters(const Request& request);

/// Takes a pair of a text that has a second pass. Returns false if it is not about that pass. The
/// size must have been taken before.
bool take_hires_pair(Provenance& found, const std::string& key, const std::string& value);

/// Overpaint's name for one of A1111's upscalers. Any other name is returned as it is.
std::string upscaler_named(const std::string& a1111_name);

}  // namespace overpaint
