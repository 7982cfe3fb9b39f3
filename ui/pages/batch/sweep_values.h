#pragma once

#include <QStringList>

#include "presets/preset.h"

namespace overpaint {

/// True for a setting whose values are any text, such as prompts and files.
bool is_free_text(const Setting& setting);

/// Reads a list, or a range such as "2 to 6 step 2". A choice may be given by its title. Throws
/// InputError.
Texts read_sweep_values(const Setting& setting, const QString& text);

/// The values that a menu offers for the setting, as the user would type them; none for a number or
/// a text.
QStringList offered_values(const Setting& setting);

struct NumberRange {
  double from = 0;
  double to = 0;
  double step = 1;
};

/// The range that a sweep over a number starts with.
NumberRange usual_range(const Setting& setting);

}  // namespace overpaint
