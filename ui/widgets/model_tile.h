#pragma once

#include <QPixmap>

namespace overpaint {

/// A model's preview as a square with round corners. Without a preview, it has the title's initials
/// on a colour of their own.
QPixmap model_tile(const QImage& preview, const QString& title, int side, double pixel_ratio);

}  // namespace overpaint
