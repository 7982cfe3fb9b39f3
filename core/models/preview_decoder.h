// Finds and opens TAESD, a small decoder that makes sharp previews.
#pragma once

#include "models/library/identity.h"
#include "runtime/network_spec.h"

namespace overpaint {

class Model;
class Observer;

/// The hub's file for a name such as "taesdxl".
std::string published_preview_decoder(const std::string& name);

/// Returns nothing for a file that is no TAESD.
std::optional<Identity> identify_preview_decoder(const WeightSource& file);

/// The decoder that `choice` names, or else the installed one that suits the model, if there is
/// one. Throws InputError only for a choice.
std::optional<NetworkSpec> open_preview_decoder(const std::optional<std::string>& choice,
                                                const Model& model, Observer& observer);

}  // namespace overpaint
