// The requests and routes of A1111's ControlNet extension.
#pragma once

#include "server/services.h"

namespace overpaint::server {

/// Adds the enabled units of `script`, which is "controlnet" in alwayson_scripts, to a request that
/// has its picture and size already. Returns the requests for the hints that the client wants back.
std::vector<PreprocessRequest> read_controlnet_units(Fields script, ModelList& models,
                                                     Request& request);

}  // namespace overpaint::server
