#include "layers/layer.h"

#include <atomic>

#include "base/errors.h"
#include "media/picture.h"

namespace overpaint {
namespace {

int depth_of(const Layers& layers) {
  int depth = 0;
  for (const Layer& layer : layers)
    depth = std::max(depth, layer.is_group ? 1 + depth_of(layer.children) : 0);
  return depth;
}

}  // namespace

int Layer::new_id() {
  static std::atomic<int> last;
  return ++last;
}

QRect Layer::bounds() const {
  QRect all = pixels.bounds();
  for (const Layer& child : children) all |= child.bounds();
  return all;
}

std::vector<const Layer*> path_to(const Layers& layers, int id) {
  for (const Layer& layer : layers) {
    std::vector<const Layer*> path = path_to(layer.children, id);
    if (path.empty() && layer.id != id) continue;
    path.insert(path.begin(), &layer);
    return path;
  }
  return {};
}

void check_layer_limits(const Layers& layers) {
  int count = 0;
  each_layer(layers, [&](const Layer&) { ++count; });
  if (count > kMostLayers) throw InputError("A picture may have at most ", kMostLayers, " layers.");
  if (depth_of(layers) > kDeepestGroup)
    throw InputError("Groups of layers may be nested at most ", kDeepestGroup, " deep.");
}

void check_canvas_area(const QRect& area) {
  check_picture_size({area.width(), area.height()}, "The area");
  if (!area.isEmpty() &&
      !QRect(-kCanvasReach, -kCanvasReach, 2 * kCanvasReach, 2 * kCanvasReach).contains(area))
    throw InputError("The canvas ends ", kCanvasReach, " pixels from its origin.");
}

void PixelBudget::spend(QSize size) {
  constexpr int64_t kMostPixels = 4'000'000'000;
  pixels_ += int64_t{size.width()} * size.height();
  if (pixels_ > kMostPixels)
    throw InputError("The file's layers have more than ", kMostPixels / 1'000'000,
                     " megapixels in all.");
}

}  // namespace overpaint
