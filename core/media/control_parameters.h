// Controls in the "parameters" text, as A1111's ControlNet extension writes them.
#pragma once

#include "media/provenance.h"

namespace overpaint {

using ParameterPairs = std::vector<std::pair<std::string, std::string>>;

/// A key such as "ControlNet 0" for each control, IP-Adapter and region, with the pairs of its
/// value.
std::vector<std::pair<std::string, ParameterPairs>> control_parameters(
    const ControlSettings& settings);

/// True for those keys, and for the key of A1111's ControlNet extension when it has one unit.
bool is_control_key(const std::string& key);
/// Adds the record that such a key has. A picture that it needs gets no bytes; see `lacks_picture`.
void take_control(Provenance& found, const std::string& key, const ParameterPairs& pairs,
                  bool has_input);

}  // namespace overpaint
