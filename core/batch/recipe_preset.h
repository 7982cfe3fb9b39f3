// Runs the recipes of settings/recipes.h on a picture's file, with the settings that it records.
#pragma once

#include "presets/preset.h"

namespace overpaint {

/// The request for pictures that the recipe makes. Adds a sentence to `notices` for each recorded
/// setting that may not be followed. Throws InputError if something that is needed is missing.
Request recipe_request(const VaryRequest& recipe, Texts& notices);
Request recipe_request(const EnlargeRequest& recipe, Texts& notices);

/// Turns a preset of the job vary or enlarge into one of the job generate. Any other is returned as
/// it is. Throws InputError.
Preset expand_recipe(Preset preset);

}  // namespace overpaint
