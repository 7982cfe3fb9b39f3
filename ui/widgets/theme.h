#pragma once

namespace overpaint {

/// Applies a neutral dark or light theme, against which a picture's colours can be judged.
void apply_theme(bool is_light);

}  // namespace overpaint
