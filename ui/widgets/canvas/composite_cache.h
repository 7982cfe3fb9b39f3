#pragma once

#include <QDeadlineTimer>

#include "layers/layer.h"

namespace overpaint {

/// Keeps the composite's tiles from one repaint to the next. When many have changed, it renews only
/// as many as the deadline allows and gives the others as they were, so the window never stalls.
class CompositeCache {
 public:
  QImage pixels(const Layers& layers, const QRect& area, int level, QDeadlineTimer deadline);
  /// The part of the canvas that the last call gave out of date.
  QRect stale_area() const { return stale_; }

 private:
  struct Entry {
    size_t version = 0;
    int level = 0;
    QImage pixels;
  };

  QHash<QPoint, Entry> entries_;
  QRect stale_;
};

}  // namespace overpaint
