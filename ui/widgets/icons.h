#pragma once

#include <QIcon>

namespace overpaint {

/// Returns a vector icon in the theme's text colour, or a null icon for an unknown name.
QIcon icon_named(const QString& name);

}  // namespace overpaint
