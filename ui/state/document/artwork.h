#pragma once

#include "state/document/tiled_image.h"

namespace overpaint {

/// A picture and its mask; both may be null. The functions that make an Artwork are slow on a large
/// picture, and throw InputError.
struct Artwork {
  QString name;
  TiledImage picture;
  TiledImage mask;
  /// True when the artwork has brush strokes that are neither in a saved project nor in a result's
  /// input.
  bool has_unsaved_strokes = false;

  static Artwork of(const QString& name, TiledImage picture);
  static Artwork read(const PictureFile& picture, const std::optional<PictureFile>& mask = {});
  static Artwork blank(QSize size);

  /// Crops to `frame`. Where the frame extends beyond the picture, the edge pixels are repeated and
  /// masked.
  Artwork reframed(const QRect& frame) const;
  Artwork with_mask_inverted() const;
  Artwork with_mask_cleared() const;
  bool is_copy_of(const Artwork& other) const {
    return picture.is_copy_of(other.picture) && mask.is_copy_of(other.mask);
  }
  /// Returns the request with this picture and, unless it is blank, this mask.
  Request attached_to(Request request) const;
};

}  // namespace overpaint
