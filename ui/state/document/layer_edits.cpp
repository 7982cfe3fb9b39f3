#include "state/document/layer_edits.h"

#include "base/errors.h"
#include "layers/compositor.h"
#include "layers/transform.h"

namespace overpaint {
namespace {

/// A layer among its siblings.
struct StackPlace {
  StackPlace(Artwork& artwork, int id) {
    const std::vector<const Layer*> path = path_to(artwork.layers, id);
    if (path.empty()) throw InputError("Choose a paint layer or a group first.");
    parent = path.size() > 1 ? artwork.find(path[path.size() - 2]->id) : nullptr;
    siblings = parent ? &parent->children : &artwork.layers;
    layer = std::ranges::find(*siblings, id, &Layer::id);
  }

  bool is_lowest() const { return layer == siblings->begin(); }
  bool is_highest() const { return layer + 1 == siblings->end(); }

  Layer* parent;
  Layers* siblings;
  Layers::iterator layer;
};

Artwork with_layer_beside(Artwork artwork, Layer layer, int other, Beside where) {
  const StackPlace place(artwork, other);
  artwork.current = layer.id;
  if (where == Beside::Inside && place.layer->is_group) {
    place.layer->children.push_back(std::move(layer));
  } else {
    place.siblings->insert(place.layer + (where == Beside::Below ? 0 : 1), std::move(layer));
  }
  check_layer_limits(artwork.layers);
  return artwork;
}

void transform_pixels(Layer& layer, const QTransform& transform) {
  if (layer.is_locked) throw InputError("“", layer.name.toStdString(), "” is locked.");
  layer.pixels = transformed(layer.pixels, transform);
  for (Layer& child : layer.children) transform_pixels(child, transform);
}

}  // namespace

Artwork with_layer_on_top(Artwork artwork, Layer layer) {
  artwork.current = layer.id;
  artwork.layers.push_back(std::move(layer));
  check_layer_limits(artwork.layers);
  return artwork;
}

Artwork with_layer(Artwork artwork, Layer layer) {
  const int current = artwork.current;
  if (path_to(artwork.layers, current).empty())
    return with_layer_on_top(std::move(artwork), std::move(layer));
  return with_layer_beside(std::move(artwork), std::move(layer), current, Beside::Inside);
}

QString unused_layer_name(const Artwork& artwork, const QString& word) {
  QStringList names;
  each_layer(artwork.layers, [&](const Layer& layer) { names.append(layer.name); });
  for (int number = 1;; ++number) {
    if (QString name = word + ' ' + QString::number(number); !names.contains(name)) return name;
  }
}

Artwork with_layer_removed(Artwork artwork) {
  artwork.require_unlocked(artwork.current);
  const StackPlace place(artwork, artwork.current);
  const int group = place.parent ? place.parent->id : Artwork::kMaskId;
  artwork.current = !place.is_lowest()    ? (place.layer - 1)->id
                    : !place.is_highest() ? (place.layer + 1)->id
                                          : group;
  place.siblings->erase(place.layer);
  return artwork;
}

Artwork with_layer_duplicated(Artwork artwork) {
  const int current = artwork.current;
  Layers copy{*StackPlace(artwork, current).layer};
  each_layer(copy, [](Layer& layer) { layer.id = Layer::new_id(); });
  copy[0].name = QObject::tr("%1 copy").arg(copy[0].name);
  return with_layer_beside(std::move(artwork), copy[0], current, Beside::Above);
}

Artwork with_layer_grouped(Artwork artwork) {
  Layer& layer = *StackPlace(artwork, artwork.current).layer;
  layer = {.name = unused_layer_name(artwork, QObject::tr("Group")),
           .is_group = true,
           .children = {layer},
           .passes_through = true};
  artwork.current = layer.id;
  check_layer_limits(artwork.layers);
  return artwork;
}

Artwork with_layer_moved(Artwork artwork, int other, Beside where) {
  const StackPlace place(artwork, artwork.current);
  if (other == artwork.current || !path_to(place.layer->children, other).empty()) return artwork;
  Layer layer = std::move(*place.layer);
  place.siblings->erase(place.layer);
  return with_layer_beside(std::move(artwork), std::move(layer), other, where);
}

Artwork with_layer_stepped(Artwork artwork, bool is_raised) {
  const StackPlace place(artwork, artwork.current);
  const Beside past = is_raised ? Beside::Above : Beside::Below;
  if (is_raised ? place.is_highest() : place.is_lowest())
    return place.parent ? with_layer_moved(artwork, place.parent->id, past) : artwork;
  const Layer& next = place.layer[is_raised ? 1 : -1];
  if (is_raised && !next.children.empty())
    return with_layer_moved(artwork, next.children.front().id, Beside::Below);
  return with_layer_moved(artwork, next.id, next.is_group ? Beside::Inside : past);
}

Artwork with_layer_merged(Artwork artwork) {
  artwork.require_unlocked(artwork.current);
  const StackPlace place(artwork, artwork.current);
  Layer& layer = *place.layer;
  if (layer.is_group) {
    layer.pixels = merged(std::exchange(layer.children, {}));
    layer.is_group = layer.passes_through = false;
    return artwork;
  }
  if (place.is_lowest()) throw InputError("There is no layer under this one to merge it into.");
  Layer& lower = place.layer[-1];
  if (lower.is_group) throw InputError("The layer under this one is a group: merge that first.");
  for (const int id : {layer.id, lower.id}) artwork.require_paintable(id);
  // The lower layer's opacity goes into the pixels, and its mode stays with the merged layer.
  lower.pixels = merged({{.pixels = lower.pixels, .opacity = lower.opacity}, layer});
  lower.opacity = 1;
  artwork.current = lower.id;
  place.siblings->erase(place.layer);
  return artwork;
}

Artwork with_layer_transformed(Artwork artwork, const QTransform& transform) {
  artwork.require_unlocked(artwork.current);
  transform_pixels(*artwork.find(artwork.current), transform);
  return artwork;
}

}  // namespace overpaint
