#include "widgets/canvas/composite_cache.h"

#include "layers/compositor.h"

namespace overpaint {

QImage CompositeCache::pixels(const Layers& layers, const QRect& area, int level,
                              QDeadlineTimer deadline) {
  constexpr int kSide = TiledImage::kTileSide;
  constexpr int64_t kMostBytes = int64_t{256} << 20;
  int64_t bytes = 0;
  for (const Entry& entry : std::as_const(entries_)) bytes += entry.pixels.sizeInBytes();
  if (bytes > kMostBytes) entries_.clear();

  stale_ = {};
  bool has_renewed = false;
  return TiledImage::assemble(area, level, QImage::Format_ARGB32_Premultiplied, [&](QPoint corner) {
    const size_t version = composite_version(layers, corner);
    if (version == 0) {
      entries_.remove(corner);
      return QImage();
    }
    Entry& entry = entries_[corner];
    if (entry.version == version && entry.level == level) return entry.pixels;
    if (std::exchange(has_renewed, true) && deadline.hasExpired()) {
      stale_ |= QRect(corner, QSize(kSide, kSide));
      return entry.pixels.isNull() ? QImage() : entry.pixels.scaled(kSide >> level, kSide >> level);
    }
    entry = {version, level, composite_tile(layers, corner, level)};
    return entry.pixels;
  });
}

}  // namespace overpaint
