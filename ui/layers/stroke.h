#pragma once

#include <memory>
#include <optional>

#include "layers/paint.h"

namespace overpaint {

/// The state of the pen or the mouse at one moment.
struct PenSample {
  /// In the canvas's pixels.
  QPointF point;
  double pressure = 1;
  /// The tilts towards the right and the bottom, from -1 to 1.
  QPointF tilt = {};
  double seconds = 0;
};

struct Brush {
  /// The diameter at full pressure, in the canvas's pixels.
  double diameter = 40;
  /// The share of the radius over which the round brush fades out.
  double softness = 0.3;
  Paint paint = {};
  /// The JSON of a MyPaint brush; empty for the round brush.
  std::string mypaint = {};
  /// If set, the brush paints only where this mask is marked.
  std::optional<TiledImage> clip = {};
};

/// One drag of a brush over an image.
class Stroke {
 public:
  /// Masks and erasers always get the round brush.
  static std::unique_ptr<Stroke> start(const TiledImage& image, const Brush& brush,
                                       const PenSample& pen);
  virtual ~Stroke() = default;

  /// Extends the stroke to the sample, and returns the area that changed.
  virtual QRect extend(const PenSample& pen, TiledImage& image) = 0;

 protected:
  Stroke(TiledImage image, Brush own) : before(std::move(image)), brush(std::move(own)) {}

  /// Puts a painted tile into the image, as far as the brush's clip allows.
  void store(QPoint corner, const QImage& tile, TiledImage& image) const;

  const TiledImage before;
  const Brush brush;
};

}  // namespace overpaint
