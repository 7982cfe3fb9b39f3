#include "layers/compositor.h"

#include <QSet>

#include "layers/transform.h"

namespace overpaint {
namespace {

/// What a layer or an isolated group adds to one tile.
struct TileSource {
  const Layer* layer;
  QImage pixels = {};
  std::vector<TileSource> children = {};
};

bool is_plain(const Layer& layer) { return layer.blend == BlendMode::Normal && layer.opacity == 1; }

void gather_sources(const Layers& layers, QPoint corner, int level,
                    std::vector<TileSource>& sources) {
  for (const Layer& layer : layers) {
    if (!layer.is_visible) continue;
    TileSource source{&layer};
    if (layer.is_group) {
      gather_sources(layer.children, corner, level,
                     layer.is_isolated() ? source.children : sources);
    } else if (!layer.drag.isIdentity()) {
      source.pixels = transformed_tile(layer.pixels, layer.drag, corner, level);
    } else if (const TiledImage::Tile* tile = layer.pixels.find(corner)) {
      source.pixels = tile->levels.at(level);
      // Nothing shows through an opaque tile.
      if (tile->is_opaque && is_plain(layer)) sources.clear();
    }
    if (!source.pixels.isNull() || !source.children.empty() || erases_outside(layer.blend))
      sources.push_back(std::move(source));
  }
}

/// Works a row at a time, so that all layers meet in the processor's nearest cache.
void composite_row(const std::vector<TileSource>& sources, int row, std::span<Rgba> backdrop) {
  std::array<Rgba, TiledImage::kTileSide> storage;
  const std::span own = std::span(storage).first(backdrop.size());
  std::ranges::fill(backdrop, Rgba{});
  for (const TileSource& source : sources) {
    if (source.pixels.isNull()) {
      composite_row(source.children, row, own);
    } else {
      widen_row(reinterpret_cast<const QRgb*>(source.pixels.constScanLine(row)), own);
    }
    blend_row(source.layer->blend, static_cast<float>(source.layer->opacity), own.data(), backdrop);
  }
}

/// `version_of` gives 0 for a paint layer that adds nothing.
size_t version_of_stack(const Layers& layers, const auto& version_of) {
  size_t version = 0;
  for (const Layer& layer : layers) {
    if (!layer.is_visible) continue;
    size_t own = layer.is_group ? version_of_stack(layer.children, version_of) : version_of(layer);
    if (!layer.drag.isIdentity()) own = qHashMulti(0, layer.pixels.revision(), layer.drag);
    if (own != 0 || erases_outside(layer.blend))
      version = qHashMulti(0, version, own, layer.opacity, static_cast<int>(layer.blend),
                           layer.passes_through);
  }
  return version;
}

}  // namespace

QImage composite_tile(const Layers& layers, QPoint corner, int level) {
  std::vector<TileSource> sources;
  gather_sources(layers, corner, level, sources);
  if (sources.empty()) return {};
  if (sources.size() == 1 && is_plain(*sources[0].layer) && !sources[0].pixels.isNull())
    return sources[0].pixels;
  const int side = TiledImage::kTileSide >> level;
  QImage tile(side, side, QImage::Format_ARGB32_Premultiplied);
  std::array<Rgba, TiledImage::kTileSide> storage;
  const std::span line = std::span(storage).first(side);
  for (int row = 0; row < side; ++row) {
    composite_row(sources, row, line);
    narrow_row(line, reinterpret_cast<QRgb*>(tile.scanLine(row)));
  }
  return tile;
}

QImage composite(const Layers& layers, const QRect& area, int level) {
  return TiledImage::assemble(area, level, QImage::Format_ARGB32_Premultiplied,
                              [&](QPoint corner) { return composite_tile(layers, corner, level); });
}

TiledImage merged(const Layers& layers) {
  QSet<QPoint> corners;
  each_layer(layers, [&](const Layer& layer) {
    for (const QPoint corner : layer.pixels.corners()) corners.insert(corner);
  });
  TiledImage result;
  for (const QPoint corner : corners) {
    if (const QImage tile = composite_tile(layers, corner, 0); !tile.isNull())
      result.set_tile(corner, tile);
  }
  return result;
}

QImage reduced_composite(const Layers& layers, const QRect& area, int side) {
  const QSize size =
      area.size().boundedTo(area.size().scaled(side, side, Qt::KeepAspectRatio)).expandedTo({1, 1});
  const int level = level_for_scale(1.0 * size.width() / area.width());
  return composite(layers, at_level(area, level), level)
      .scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
}

size_t composite_version(const Layers& layers, QPoint corner) {
  return version_of_stack(layers, [corner](const Layer& layer) {
    const TiledImage::Tile* tile = layer.pixels.find(corner);
    return tile ? tile->number : 0;
  });
}

size_t composite_version(const Layers& layers) {
  return version_of_stack(layers, [](const Layer& layer) { return layer.pixels.revision(); });
}

}  // namespace overpaint
