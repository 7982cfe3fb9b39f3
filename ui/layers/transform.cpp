#include "layers/transform.h"

#include <QPainter>
#include <cmath>

#include "layers/layer.h"

namespace overpaint {

QImage transformed_tile(const TiledImage& image, const QTransform& transform, QPoint corner,
                        int level) {
  constexpr int kSide = TiledImage::kTileSide;
  const double scale = std::max(std::hypot(transform.m11(), transform.m12()),
                                std::hypot(transform.m21(), transform.m22()));
  const int source_level = level_for_scale(scale / (1 << level));
  // The margin holds the filter's neighbours, and lets the image's own edge fade out.
  const auto with_margin = [&](const QRect& area) {
    return at_level(area, source_level).adjusted(-2, -2, 2, 2);
  };
  const QRect source =
      with_margin(
          transform.inverted().mapRect(QRectF(corner, QSizeF(kSide, kSide))).toAlignedRect()) &
      with_margin(image.bounds());
  if (source.isEmpty() || image.is_blank()) return {};

  const QImage pixels = image.copy(source, source_level);
  QImage tile = blank_image(QSize(kSide, kSide) / (1 << level), pixels.format());
  QPainter painter(&tile);
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.scale(1.0 / (1 << level), 1.0 / (1 << level));
  painter.translate(-corner);
  painter.setTransform(transform, true);
  painter.scale(1 << source_level, 1 << source_level);
  painter.drawImage(source.topLeft(), pixels);
  return tile;
}

TiledImage transformed(const TiledImage& image, const QTransform& transform) {
  if (image.is_blank() || transform.isIdentity()) return image;
  const QRect area =
      transform.mapRect(QRectF(image.bounds()).adjusted(-1, -1, 1, 1)).toAlignedRect();
  check_canvas_area(area);
  TiledImage result = image.is_mask() ? TiledImage::empty_mask() : TiledImage();
  TiledImage::each_corner(area, [&](QPoint corner) {
    const QImage tile = transformed_tile(image, transform, corner, 0);
    if (!tile.isNull()) result.set_tile(corner, tile);
  });
  return result;
}

}  // namespace overpaint
