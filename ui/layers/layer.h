#pragma once

#include <QTransform>

#include "layers/blend_modes.h"
#include "layers/tiled_image.h"

namespace overpaint {

constexpr int kMostLayers = 1000;
constexpr int kDeepestGroup = 24;
/// No pixel's coordinate is further from the origin.
constexpr int kCanvasReach = 1 << 17;

struct Layer;
/// Layers from the bottom to the top.
using Layers = std::vector<Layer>;

/// A paint layer, or a group of layers.
struct Layer {
  /// Returns a number that no other layer of this process has.
  static int new_id();

  int id = new_id();
  QString name = {};
  TiledImage pixels = {};
  bool is_group = false;
  Layers children = {};

  double opacity = 1;
  BlendMode blend = BlendMode::Normal;
  bool is_visible = true;
  bool is_locked = false;
  /// True if painting leaves the layer's transparency as it is.
  bool locks_alpha = false;
  /// True for a group whose layers blend with what is under the group.
  bool passes_through = false;
  /// For an accepted result, the JSON of the settings that made it.
  QString settings = {};
  /// How the pixels are shown while the transform tool drags them. It is never saved.
  QTransform drag = {};

  /// A group with an opacity or a mode of its own is always composited by itself first.
  bool is_isolated() const { return !passes_through || opacity < 1 || blend != BlendMode::Normal; }
  /// The bounds of its own pixels and those of its children, hidden or not.
  QRect bounds() const;
  bool operator==(const Layer&) const = default;
};

/// Calls `visit` for each layer and group, from the bottom, and for a group before its children.
template <class Stack>
void each_layer(Stack& layers, const auto& visit) {
  for (auto& layer : layers) {
    visit(layer);
    each_layer(layer.children, visit);
  }
}

/// The groups around a layer, from the outermost, and then the layer itself. It is empty if no
/// layer has that id.
std::vector<const Layer*> path_to(const Layers& layers, int id);

/// Throws InputError if there are too many layers, or groups are nested too deeply.
void check_layer_limits(const Layers& layers);
/// Throws InputError unless the area is within the canvas's reach and the limit for pictures.
void check_canvas_area(const QRect& area);

/// Stops a small file from unpacking into more pixels than any machine can hold.
class PixelBudget {
 public:
  /// Throws InputError once the limit is passed.
  void spend(QSize size);

 private:
  int64_t pixels_ = 0;
};

}  // namespace overpaint
