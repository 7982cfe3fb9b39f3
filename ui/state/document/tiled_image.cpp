#include "state/document/tiled_image.h"

#include <algorithm>
#include <span>

#include "base/numbers.h"
#include "media/framing.h"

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

}  // namespace

TiledImage::Tile::Tile(const QImage& pixels) : levels{pixels} {
  const bool is_mask = pixels.depth() == 8;
  for (int level = 1; level < kLevels; ++level) {
    levels[level] = is_mask ? halved<1>(levels[level - 1]) : halved<4>(levels[level - 1]);
  }
  is_blank = is_mask && std::ranges::max(std::span(pixels.constBits(), pixels.sizeInBytes())) == 0;
}

TiledImage::TiledImage(const QImage& image, Blob file) : size_(image.size()) {
  encoding_->file = std::move(file);
  const QImage pixels =
      image.format() == QImage::Format_Alpha8 ? image : image.convertToFormat(QImage::Format_RGB32);
  each_tile(rect(), [&](QPoint corner) {
    tiles_.push_back(std::make_shared<const Tile>(
        cut(pixels, {corner.x(), corner.y(), {kTileSide, kTileSide}})));
  });
}

TiledImage TiledImage::empty_mask(QSize size) {
  QImage nothing(kTileSide, kTileSide, QImage::Format_Alpha8);
  nothing.fill(0);
  TiledImage mask;
  mask.size_ = size;
  mask.tiles_.assign(divide_up(size.width(), kTileSide) * divide_up(size.height(), kTileSide),
                     std::make_shared<const Tile>(nothing));
  return mask;
}

TiledImage TiledImage::decode(const PictureFile& file) {
  return TiledImage(flattened(read_image(file)), file.bytes);
}

bool TiledImage::is_blank() const {
  return std::ranges::all_of(tiles_, [](const auto& tile) { return tile->is_blank; });
}

QImage TiledImage::copy(const QRect& area, int level) const {
  if (is_null() || area.isEmpty()) return {};
  QImage part(area.size(), tiles_.front()->levels[0].format());
  if (part.isNull()) throw std::bad_alloc();
  const int64_t bytes = part.depth() / 8;
  each_tile({area.topLeft() * (1 << level), area.size() * (1 << level)}, [&](QPoint corner) {
    const QImage& pixels = tiles_[index_of(corner)]->levels.at(level);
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

Blob TiledImage::file() const {
  const std::scoped_lock lock(encoding_->mutex);
  if (encoding_->file) return encoding_->file;
  QImage image = whole();
  if (image.depth() == 8) image.reinterpretAsFormat(QImage::Format_Grayscale8);
  return encoding_->file = make_blob(encode_png(image));
}

void TiledImage::each_tile(const QRect& area, const std::function<void(QPoint)>& visit) const {
  const QRect within = area & rect();
  for (int top = within.top() / kTileSide * kTileSide; top <= within.bottom(); top += kTileSide) {
    for (int left = within.left() / kTileSide * kTileSide; left <= within.right();
         left += kTileSide)
      visit({left, top});
  }
}

void TiledImage::set_tile(QPoint corner, const QImage& pixels) {
  // The part of a tile beyond the image repeats the edge, so that it neither tints a mipmap nor
  // counts as masked.
  const QSize inside = (QRect(corner, pixels.size()) & rect()).size();
  tiles_[index_of(corner)] = std::make_shared<const Tile>(
      inside == pixels.size() ? pixels
                              : cut(pixels.copy({{}, inside}), {0, 0, {kTileSide, kTileSide}}));
  encoding_ = std::make_shared<Encoding>();
}

int64_t TiledImage::bytes_apart_from(const TiledImage& other) const {
  int64_t bytes = 0;
  for (size_t at = 0; at < tiles_.size(); ++at) {
    const bool is_shared =
        tiles_[at]->is_blank || (at < other.tiles_.size() && tiles_[at] == other.tiles_[at]);
    if (!is_shared) bytes += tiles_[at]->levels[0].sizeInBytes() * 4 / 3;
  }
  return bytes;
}

size_t TiledImage::index_of(QPoint corner) const {
  return corner.y() / kTileSide * divide_up(size_.width(), kTileSide) + corner.x() / kTileSide;
}

}  // namespace overpaint
