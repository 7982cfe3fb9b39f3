// Weights from other files that take the place of a model's own.
#pragma once

#include "models/model.h"

namespace overpaint {

struct Location;

/// A single file does not say how its norms are grouped: if it is shaped like `own`, they are too.
std::pair<VaeConfig, WeightSource> open_vae(const Location& location, const VaeConfig& own);

/// `name` is a VAE or a whole model, as a file, a folder or a hub name.
void replace_vae(Model& model, const std::string& name, Observer& observer);

/// `overlay` is COMPONENT=FILE. Tensors whose names match one of the `ignored` patterns keep their
/// values. What the file lacks and what it has too much of goes into the model's remarks.
void apply_overlay(Model& model, const std::string& overlay, const Texts& ignored,
                   Observer& observer);

}  // namespace overpaint
