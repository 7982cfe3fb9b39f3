// Reads what can be read of the settings of tools that do not write A1111's text. Each throws
// InputError if the text is not JSON where it should be.
#pragma once

#include "media/provenance.h"

namespace overpaint {

/// From the graph in its API form. Of several samplers, the last one's settings are taken.
Provenance read_comfyui(const std::string& json);
Provenance read_fooocus(const std::string& json);
Provenance read_invokeai(const std::string& json);
Provenance read_invokeai_2(const std::string& json);
/// The command line that the first InvokeAI recorded.
Provenance read_dream(const std::string& command);

}  // namespace overpaint
