#pragma once

#include "document/tiled_image.h"

namespace overpaint {

/// A picture and its mask, or neither. The functions that make one take their time on a large
/// picture, and throw InputError.
struct Artwork {
  QString name;
  TiledImage picture;
  TiledImage mask;

  static Artwork of(const QString& name, TiledImage picture);
  static Artwork read(const PictureFile& picture, const std::optional<PictureFile>& mask = {});
  static Artwork blank(QSize size);

  /// Crops to `frame`. Where that lies beyond the picture, the edge is drawn out and masked.
  Artwork reframed(const QRect& frame) const;
  Artwork with_mask_inverted() const;
  /// Gives the request this picture and, unless it is blank, this mask.
  Request attached_to(Request request) const;
};

}  // namespace overpaint
