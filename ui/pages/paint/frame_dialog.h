#pragma once

#include <QWidget>
#include <functional>

namespace overpaint {

/// Asks how much to add to each side of a picture, or to take off it. Calls `chosen` with the new
/// frame, in the picture's pixels, unless it is cancelled.
void ask_for_frame(QWidget* parent, QSize picture, const std::function<void(const QRect&)>& chosen);

}  // namespace overpaint
