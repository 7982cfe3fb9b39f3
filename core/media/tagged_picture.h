#pragma once

#include "media/picture.h"

namespace overpaint {

/// A picture in its own colour space, for work that should change only its pixels.
struct TaggedPicture {
  /// It has an alpha plane only if some pixel is transparent.
  Picture picture;
  /// The ICC profile; empty for sRGB. A picture whose profile is not a plain RGB one is converted
  /// to sRGB.
  std::string profile = {};
  /// A1111's text of the settings.
  std::string parameters = {};
  /// Messages about anything in the file that is not kept.
  Texts notices = {};
};

/// Throws InputError.
TaggedPicture decode_tagged_picture(const PictureFile& file);
/// Like `encode_for`, but keeps the colour space.
std::string encode_tagged_picture(const fs::path& name, const TaggedPicture& tagged);

}  // namespace overpaint
