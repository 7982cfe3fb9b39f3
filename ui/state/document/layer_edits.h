// Changes the stack of layers. Each function throws InputError if that cannot be done.
#pragma once

#include "state/document/artwork.h"

namespace overpaint {

/// Where a layer goes, relative to another one. Inside is at the top of a group.
enum class Beside : uint8_t { Above, Below, Inside };

/// Adds the layer, and makes it the current one.
Artwork with_layer_on_top(Artwork artwork, Layer layer);
/// The same above the current layer, or inside the current group.
Artwork with_layer(Artwork artwork, Layer layer);
/// Such as "Layer 3", with the lowest number that no layer has.
QString unused_layer_name(const Artwork& artwork, const QString& word);

// These work on the current layer.
Artwork with_layer_removed(Artwork artwork);
Artwork with_layer_duplicated(Artwork artwork);
Artwork with_layer_grouped(Artwork artwork);
Artwork with_layer_moved(Artwork artwork, int other, Beside where);
/// Moves the layer one row up or down the list, which leads into and out of groups.
Artwork with_layer_stepped(Artwork artwork, bool is_raised);
/// Merges a group into one layer, or a layer into the one under it. It is slow.
Artwork with_layer_merged(Artwork artwork);
/// Applies to a group's layers too. It is slow.
Artwork with_layer_transformed(Artwork artwork, const QTransform& transform);

}  // namespace overpaint
