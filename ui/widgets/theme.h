#pragma once

namespace overpaint {

/// A neutral look, dark or light, against which a picture's colours can be judged.
void apply_theme(bool is_light);

}  // namespace overpaint
