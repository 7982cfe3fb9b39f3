// Converts a decoded picture's colours to RGB, with or without its ICC profile.
#pragma once

#include "media/formats/formats.h"

namespace overpaint {

/// Converts the image to sRGB, or tags it with a colour space for `flattened` to convert from. Adds
/// a warning if the profile cannot be used.
void apply_colour_profile(StoredPicture& stored);

/// Keeps the file's RGB values as they are. CMYK is converted by the naive formula.
void ignore_colour_profile(StoredPicture& stored);

/// Converts 16-bit Lab pixels with alpha, in ICC's encoding, to sRGB in place.
void convert_lab_to_srgb(QImage& image);

}  // namespace overpaint
