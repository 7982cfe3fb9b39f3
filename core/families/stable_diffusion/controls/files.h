#pragma once

#include "models/library/identity.h"
#include "models/model.h"
#include "protocol/replies.h"

namespace overpaint::stable_diffusion {

/// Recognises ControlNets, IP-Adapters, and the networks that read their pictures. Throws
/// InputError for a kind of those that Overpaint does not run.
std::optional<Identity> identify_control(const WeightSource& file);

/// Throws InputError, with both families' names, unless a file of that identity fits the model.
void require_fit(const Identity& identity, const std::string& origin, const Model& model);

std::vector<reply::Catalogue::Control> known_controls();

}  // namespace overpaint::stable_diffusion
