#pragma once

#include <QImage>

namespace overpaint {

/// Makes the image opaque, by spreading the colours around each transparent part into it.
QImage filled_from_surroundings(const QImage& image);

}  // namespace overpaint
