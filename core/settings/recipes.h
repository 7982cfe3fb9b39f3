// A recipe turns a finished picture, and the settings that it was made with, into the request for
// more pictures. A setting in the recipe's request overrides the picture's.
#pragma once

#include "settings/job_requests.h"

namespace overpaint {

constexpr double kDefaultVariationStrength = 0.2;
constexpr int kDefaultVariationCount = 4;
constexpr double kDefaultEnlargeScale = 1.5;
constexpr double kDefaultEnlargeStrength = 0.35;

/// Keeps the seed, and mixes in the noise of new variation seeds. Throws InputError.
Request vary(const VaryRequest& recipe, Request made_with);

/// Repaints `recipe.picture`, whose size in pixels is `size`, at a larger size. Throws InputError.
Request enlarge(const EnlargeRequest& recipe, Request made_with, Size size);

}  // namespace overpaint
