#include "layers/tiled_image.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <span>

#include "base/strings.h"
#include "media/picture.h"

namespace overpaint {
namespace {

template <int Bytes>
QImage halved(const QImage& image) {
  QImage half(image.size() / 2, image.format());
  const int width = half.width();
  for (int row = 0; row < half.height(); ++row) {
    const uchar* upper = image.constScanLine(2 * row);
    const uchar* lower = image.constScanLine(2 * row + 1);
    uchar* mean = half.scanLine(row);
    for (int column = 0; column < width; ++column) {
      for (int byte = 0; byte < Bytes; ++byte) {
        const int at = 2 * Bytes * column + byte;
        mean[Bytes * column + byte] =
            (upper[at] + upper[at + Bytes] + lower[at] + lower[at + Bytes] + 2) / 4;
      }
    }
  }
  return half;
}

/// A pixel's alpha is its highest byte.
template <class Pixel>
void survey(TiledImage::Tile& tile) {
  constexpr int kSide = TiledImage::kTileSide;
  Pixel shared_bits = std::numeric_limits<Pixel>::max();
  for (int row = 0; row < kSide; ++row) {
    const auto* line = reinterpret_cast<const Pixel*>(tile.levels[0].constScanLine(row));
    Pixel any_bits = 0;
    for (int column = 0; column < kSide; ++column) {
      shared_bits &= line[column];
      any_bits |= line[column];
    }
    if (any_bits == 0) continue;
    int left = 0;
    int right = kSide - 1;
    while (line[left] == 0) ++left;
    while (line[right] == 0) --right;
    tile.used |= QRect(QPoint(left, row), QPoint(right, row));
  }
  tile.is_opaque = shared_bits >> (8 * sizeof(Pixel) - 8) == 255;
  for (int level = 1; level < TiledImage::kLevels; ++level)
    tile.levels[level] = halved<sizeof(Pixel)>(tile.levels[level - 1]);
}

uint64_t next_number() {
  static std::atomic<uint64_t> last;
  return ++last;
}

std::string_view bytes_of(const QImage& image) {
  return {reinterpret_cast<const char*>(image.constBits()),
          static_cast<size_t>(image.sizeInBytes())};
}

}  // namespace

TiledImage::Tile::Tile(const QImage& pixels) : number(next_number()), levels{pixels} {
  if (pixels.depth() == 8) {
    survey<uint8_t>(*this);
  } else {
    survey<QRgb>(*this);
  }
}

const std::string& TiledImage::Tile::hash() const {
  std::call_once(hashed_, [this] { hash_ = sha256_text(bytes_of(levels[0])); });
  return hash_;
}

TiledImage::TiledImage(const QImage& image, QPoint corner, Blob file)
    : rect_(corner, image.size()) {
  if (image.format() == QImage::Format_Alpha8) format_ = image.format();
  const QImage pixels = image.convertToFormat(format_);
  if (pixels.isNull() && !image.isNull()) throw std::bad_alloc();
  each_corner(rect_, [&](QPoint tile) {
    set_tile(tile, pixels.copy({tile - corner, QSize(kTileSide, kTileSide)}));
  });
  file_ = std::move(file);
}

TiledImage TiledImage::empty_mask() {
  TiledImage mask;
  mask.format_ = QImage::Format_Alpha8;
  return mask;
}

TiledImage TiledImage::decode(const PictureFile& file, QPoint corner) {
  return TiledImage(in_srgb(read_image(file)), corner, file.bytes);
}

QRect TiledImage::bounds() const {
  QRect all;
  for (auto tile = tiles_.begin(); tile != tiles_.end(); ++tile)
    all |= tile.value()->used.translated(tile.key());
  return all;
}

QImage TiledImage::copy(const QRect& area, int level) const {
  return assemble(area, level, format_, [&](QPoint corner) {
    const Tile* tile = find(corner);
    return tile ? tile->levels.at(level) : QImage();
  });
}

void TiledImage::each_corner(const QRect& area, const std::function<void(QPoint)>& visit) {
  if (area.isEmpty()) return;
  for (int top = area.top() & -kTileSide; top <= area.bottom(); top += kTileSide) {
    for (int left = area.left() & -kTileSide; left <= area.right(); left += kTileSide)
      visit({left, top});
  }
}

QImage TiledImage::assemble(const QRect& area, int level, QImage::Format format,
                            const std::function<QImage(QPoint)>& tile_at) {
  if (area.isEmpty()) return {};
  QImage part = blank_image(area.size(), format);
  const int64_t bytes = part.depth() / 8;
  each_corner({area.topLeft() * (1 << level), area.size() * (1 << level)}, [&](QPoint corner) {
    const QImage pixels = tile_at(corner);
    if (pixels.isNull()) return;
    const QPoint origin = corner / (1 << level);
    const QRect shared = QRect(origin, pixels.size()) & area;
    for (int row = shared.top(); row <= shared.bottom(); ++row) {
      std::copy_n(pixels.constScanLine(row - origin.y()) + (shared.left() - origin.x()) * bytes,
                  shared.width() * bytes,
                  part.scanLine(row - area.top()) + (shared.left() - area.left()) * bytes);
    }
  });
  return part;
}

QList<QPoint> TiledImage::corners() const {
  QList<QPoint> all = tiles_.keys();
  std::ranges::sort(all, {}, [](QPoint corner) { return std::pair(corner.y(), corner.x()); });
  return all;
}

QImage TiledImage::tile(QPoint corner) const {
  const Tile* stored = find(corner);
  return stored ? stored->levels[0] : blank_image({kTileSide, kTileSide}, format_);
}

void TiledImage::set_tile(QPoint corner, const QImage& pixels) {
  const Tile* before = find(corner);
  if (before && bytes_of(before->levels[0]) == bytes_of(pixels)) return;
  auto tile = std::make_shared<const Tile>(pixels);
  if (!tile->used.isEmpty()) {
    tiles_.insert(corner, tile);
  } else if (!tiles_.remove(corner)) {
    return;
  }
  revision_ = tile->number;
  file_.reset();
}

int64_t TiledImage::bytes_apart_from(const TiledImage& other) const {
  if (*this == other) return 0;
  int64_t bytes = 0;
  for (auto tile = tiles_.begin(); tile != tiles_.end(); ++tile) {
    if (tile->get() != other.find(tile.key()))
      bytes += tile.value()->levels[0].sizeInBytes() * 4 / 3;
  }
  return bytes;
}

QImage blank_image(QSize size, QImage::Format format) {
  check_picture_size({size.width(), size.height()}, "The area");
  QImage image(size, format);
  if (image.isNull()) throw std::bad_alloc();
  image.fill(0);
  return image;
}

Blob png_of(QImage image) {
  if (is_opaque(image)) image.reinterpretAsFormat(QImage::Format_RGB32);
  return make_blob(encode_png(image));
}

bool is_opaque(const QImage& image) {
  return std::ranges::all_of(
      std::span(reinterpret_cast<const QRgb*>(image.constBits()), image.sizeInBytes() / 4),
      [](QRgb pixel) { return qAlpha(pixel) == 255; });
}

QRect at_level(const QRect& area, int level) {
  return {QPoint(area.left() >> level, area.top() >> level),
          QPoint(area.right() >> level, area.bottom() >> level)};
}

int level_for_scale(double scale) {
  return static_cast<int>(
      std::clamp(std::floor(-std::log2(scale)), 0.0, TiledImage::kLevels - 1.0));
}

}  // namespace overpaint
