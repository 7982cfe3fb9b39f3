// Reads mask files. Tools save masks in opposite conventions, so the convention is inferred from
// the pixels. docs/command-line.md lists the cases.
#pragma once

#include "media/mask.h"

namespace overpaint {

struct MaskReading {
  /// The mask, scaled to the picture's size.
  Mask mask;
  /// Messages on how the file was read, unless it is simply "white is repainted".
  Texts notices = {};
  /// True if the result may differ for another picture of the same size.
  bool depends_on_picture = false;
  /// False for a file of black and white shapes, although their edges may be smoothed or scaled.
  bool has_grey = false;
};

/// Reads the mask for `picture`, whose pixels may be left empty. Throws InputError.
MaskReading read_mask_file(const PictureFile& file, const Picture& picture);
/// Reads a mask at its own size.
MaskReading read_mask_file(const PictureFile& file);

}  // namespace overpaint
