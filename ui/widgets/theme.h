#pragma once

#include <QColor>

namespace overpaint {

struct ThemeColours {
  /// Backgrounds.
  QColor window, button, hover, base, alternate;
  /// The backgrounds of banners.
  QColor offer, success, notice, error;
  /// Text that must be readable on all of those.
  QColor text, muted, invalid;
  QColor disabled, line;
};

/// The colour of a primary button and of a selection. White text stands on it.
constexpr QRgb kAccent = 0x3070d0;

const ThemeColours& theme_colours(bool is_light);
/// Those of the theme that is applied.
const ThemeColours& theme_colours();

/// Applies a neutral dark or light theme, against which a picture's colours can be judged.
void apply_theme(bool is_light);

}  // namespace overpaint
