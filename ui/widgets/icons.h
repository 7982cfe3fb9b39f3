#pragma once

#include <QIcon>

namespace overpaint {

/// A line drawing in the theme's text colour, sharp at any size. It is null for an unknown name.
QIcon icon_named(const QString& name);

}  // namespace overpaint
