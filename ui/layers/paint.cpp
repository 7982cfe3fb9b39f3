#include "layers/paint.h"

#include <QPainter>

namespace overpaint {
namespace {

constexpr int kTilePixels = TiledImage::kTileSide * TiledImage::kTileSide;

uchar mixed_level(int from, int to, int share) {
  return (from * (255 - share) + to * share + 127) / 255;
}

/// Gortler et al.'s pull-push: each level is laid over the next coarser one, which is filled first.
QImage pull_push(const QImage& image) {
  if (image.width() * image.height() == 1) {
    QImage mean = image.convertToFormat(QImage::Format_RGBA64);
    const QColor colour = mean.pixelColor(0, 0);
    mean.fill(colour.alphaF() == 0 ? QColor(Qt::white) : QColor(colour.rgb()));
    return mean.convertToFormat(image.format());
  }
  const auto scaled = [](const QImage& from, QSize size) {
    return from.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
  };
  QImage filled =
      scaled(pull_push(scaled(image, (image.size() / 2).expandedTo({1, 1}))), image.size());
  // A coarse pixel that is only partly known counts as known, so that near colours prevail.
  QPainter painter(&filled);
  for (int pass = 0; pass < 4; ++pass) painter.drawImage(0, 0, image);
  return filled;
}

}  // namespace

QImage painted_tile(QImage tile, const QImage& coverage, const Paint& paint) {
  if (paint.erases && paint.locks_alpha) return tile;
  const uchar* covered = coverage.constBits();
  const int opacity = qRound(256 * paint.opacity);
  uchar* value = tile.bits();
  const int alpha = paint.erases ? 0 : 255;
  if (tile.depth() == 8) {
    for (int at = 0; at < kTilePixels; ++at)
      value[at] = mixed_level(value[at], alpha, covered[at] * opacity / 256);
    return tile;
  }
  const QRgb colour = paint.erases ? 0 : paint.colour;
  const std::array target{qBlue(colour), qGreen(colour), qRed(colour), alpha};
  for (int at = 0; at < kTilePixels; ++at, value += 4) {
    if (covered[at] == 0) continue;
    const int own_alpha = paint.locks_alpha ? value[3] : 255;
    for (int byte = 0; byte < 4; ++byte)
      value[byte] = mixed_level(value[byte], mixed_level(0, target[byte], own_alpha),
                                covered[at] * opacity / 256);
  }
  return tile;
}

TiledImage painted(TiledImage image, const TiledImage& coverage, const Paint& paint) {
  for (const QPoint corner : coverage.corners())
    image.set_tile(corner, painted_tile(image.tile(corner), coverage.tile(corner), paint));
  return image;
}

QImage mixed_tile(QImage before, const QImage& after, const QImage& mask) {
  const int shift = before.depth() == 8 ? 0 : 2;
  uchar* value = before.bits();
  const uchar* fresh = after.constBits();
  const uchar* share = mask.constBits();
  for (int at = 0; at < kTilePixels << shift; ++at)
    value[at] = mixed_level(value[at], fresh[at], share[at >> shift]);
  return before;
}

TiledImage masked_part(const TiledImage& image, const TiledImage& mask) {
  TiledImage part = image.is_mask() ? TiledImage::empty_mask() : TiledImage();
  for (const QPoint corner : mask.corners())
    part.set_tile(corner, mixed_tile(part.tile(corner), image.tile(corner), mask.tile(corner)));
  return part;
}

QImage filled_from_surroundings(const QImage& image) {
  // The fill is smooth, so a reduced picture gives it. Sixteen bits keep faint pixels' colours.
  constexpr int kSide = 1024;
  const QSize size = image.size()
                         .boundedTo(image.size().scaled(kSide, kSide, Qt::KeepAspectRatio))
                         .expandedTo({1, 1});
  const QImage small = image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
  // It is const, because Qt 6.4 paints into freed memory after converting a painted image in place.
  const QImage deep = pull_push(small.convertToFormat(QImage::Format_RGBA64_Premultiplied));
  QImage filled = deep.convertToFormat(QImage::Format_RGB32)
                      .scaled(image.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
  QPainter(&filled).drawImage(0, 0, image);
  return filled;
}

}  // namespace overpaint
