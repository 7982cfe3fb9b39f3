#include "layers/mypaint_stroke.h"

#include <mypaint-brush.h>
#include <mypaint-tiled-surface.h>

#include <QColor>
#include <QSet>
#include <cmath>

#include "base/errors.h"

namespace overpaint {
namespace {

/// libmypaint's tiles hold premultiplied red, green, blue and alpha, in which this number is 1.
constexpr int kMyPaintOne = 1 << 15;
constexpr int kMyPaintSide = 64;

class MyPaintStroke : public Stroke {
 public:
  MyPaintStroke(const TiledImage& image, const Brush& own, const PenSample& pen)
      : Stroke(image, own), last_seconds_(pen.seconds) {
    mypaint_brush_from_defaults(engine_.get());
    if (!mypaint_brush_from_string(engine_.get(), brush.mypaint.c_str()))
      throw InputError("The brush's file is not one of MyPaint's.");
    const QColor colour(brush.paint.colour);
    set(MYPAINT_BRUSH_SETTING_COLOR_H, std::max(colour.hsvHueF(), 0.F));
    set(MYPAINT_BRUSH_SETTING_COLOR_S, colour.hsvSaturationF());
    set(MYPAINT_BRUSH_SETTING_COLOR_V, colour.valueF());
    set(MYPAINT_BRUSH_SETTING_RADIUS_LOGARITHMIC, std::log(brush.diameter / 2));
    set(MYPAINT_BRUSH_SETTING_LOCK_ALPHA, brush.paint.locks_alpha);
    set(MYPAINT_BRUSH_SETTING_OPAQUE,
        brush.paint.opacity *
            mypaint_brush_get_base_value(engine_.get(), MYPAINT_BRUSH_SETTING_OPAQUE));
    // A brush that trails the pen would end its stroke short of where the pen is lifted.
    set(MYPAINT_BRUSH_SETTING_SLOW_TRACKING, 0);

    mypaint_tiled_surface_init(&surface_.tiled, lend_tile,
                               [](MyPaintTiledSurface*, MyPaintTileRequest*) {});
    mypaint_brush_new_stroke(engine_.get());
    move_to({pen.point, 0, pen.tilt}, 1);
  }

  ~MyPaintStroke() override { mypaint_tiled_surface_destroy(&surface_.tiled); }

  QRect extend(const PenSample& pen, TiledImage& image) override {
    move_to(pen, std::max(pen.seconds - std::exchange(last_seconds_, pen.seconds), 0.001));
    QRect area;
    QSet<QPoint> corners;
    for (const QPoint place : std::exchange(changed_, {})) {
      const QPoint corner = corner_of(place);
      if (!painted_.contains(corner)) painted_[corner] = before.tile(corner);
      narrow(tiles_[place].data(), painted_[corner], place - corner);
      corners.insert(corner);
      area |= QRect(place, QSize(kMyPaintSide, kMyPaintSide));
    }
    for (const QPoint corner : corners) store(corner, painted_[corner], image);
    return area;
  }

 private:
  struct Surface {
    /// It comes first, so that libmypaint's pointer to it is also one to this struct.
    MyPaintTiledSurface tiled;
    MyPaintStroke* stroke;
  };

  static QPoint corner_of(QPoint place) {
    return {place.x() & -TiledImage::kTileSide, place.y() & -TiledImage::kTileSide};
  }

  static void lend_tile(MyPaintTiledSurface* surface, MyPaintTileRequest* request) {
    MyPaintStroke& stroke = *reinterpret_cast<Surface*>(surface)->stroke;
    const QPoint place = QPoint(request->tx, request->ty) * kMyPaintSide;
    std::vector<uint16_t>& tile = stroke.tiles_[place];
    if (tile.empty())
      tile = widened(stroke.before.copy({place, QSize(kMyPaintSide, kMyPaintSide)}));
    if (!request->readonly) stroke.changed_.insert(place);
    request->buffer = tile.data();
  }

  static std::vector<uint16_t> widened(const QImage& pixels) {
    const QImage bytes = pixels.convertToFormat(QImage::Format_RGBA8888_Premultiplied);
    std::vector<uint16_t> values(bytes.sizeInBytes());
    std::transform(bytes.constBits(), bytes.constBits() + values.size(), values.begin(),
                   [](int level) { return (level * kMyPaintOne + 127) / 255; });
    return values;
  }

  static void narrow(const uint16_t* values, QImage& tile, QPoint offset) {
    const auto level = [](int value) { return (value * 255 + kMyPaintOne / 2) / kMyPaintOne; };
    for (int row = 0; row < kMyPaintSide; ++row) {
      QRgb* line = reinterpret_cast<QRgb*>(tile.scanLine(offset.y() + row)) + offset.x();
      for (int column = 0; column < kMyPaintSide; ++column, values += 4) {
        const int alpha = std::min(level(values[3]), 255);
        const auto colour = [&](int channel) { return std::min(level(values[channel]), alpha); };
        line[column] = qRgba(colour(0), colour(1), colour(2), alpha);
      }
    }
  }

  void set(MyPaintBrushSetting setting, double value) {
    mypaint_brush_set_base_value(engine_.get(), setting, static_cast<float>(value));
  }

  void move_to(const PenSample& pen, double seconds) {
    MyPaintSurface* surface = &surface_.tiled.parent;
    const auto [x, y, pressure, right, down] =
        std::array{pen.point.x(), pen.point.y(), pen.pressure, pen.tilt.x(), pen.tilt.y()};
    mypaint_surface_begin_atomic(surface);
    mypaint_brush_stroke_to(engine_.get(), surface, static_cast<float>(x), static_cast<float>(y),
                            static_cast<float>(pressure), static_cast<float>(right),
                            static_cast<float>(down), seconds);
    MyPaintRectangle ignored;
    mypaint_surface_end_atomic(surface, &ignored);
  }

  std::unique_ptr<MyPaintBrush, decltype(&mypaint_brush_unref)> engine_{mypaint_brush_new(),
                                                                        mypaint_brush_unref};
  Surface surface_{{}, this};
  double last_seconds_;
  /// libmypaint's tiles by their corners. They last for the stroke, so that faint dabs add up.
  QHash<QPoint, std::vector<uint16_t>> tiles_;
  QSet<QPoint> changed_;
  /// The image's tiles with the stroke, before the brush's clip is applied.
  QHash<QPoint, QImage> painted_;
};

}  // namespace

std::unique_ptr<Stroke> start_mypaint_stroke(const TiledImage& image, const Brush& brush,
                                             const PenSample& pen) {
  return std::make_unique<MyPaintStroke>(image, brush, pen);
}

}  // namespace overpaint
