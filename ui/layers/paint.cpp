#include "layers/paint.h"

namespace overpaint {
namespace {

constexpr int kTilePixels = TiledImage::kTileSide * TiledImage::kTileSide;

uchar mixed_level(int from, int to, int share) {
  return (from * (255 - share) + to * share + 127) / 255;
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

}  // namespace overpaint
