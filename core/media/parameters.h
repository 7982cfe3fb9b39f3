// A1111's "parameters" text: the prompt, the negative prompt and a line of settings.
#pragma once

#include <string>

#include "media/provenance.h"

namespace overpaint {

std::string parameters_text(const Request& request);

/// Its tool is empty if the text does not end with a line of settings.
Provenance read_parameters(const std::string& text);

/// The name that the text has for a model's file, folder or hub name.
std::string model_label(const std::string& model);

}  // namespace overpaint
