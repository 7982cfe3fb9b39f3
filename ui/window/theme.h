#pragma once

namespace overpaint {

/// A neutral dark look, against which a picture's colours can be judged.
void apply_theme();

}  // namespace overpaint
