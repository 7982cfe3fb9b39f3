// Pictures and masks as the two APIs send them.
#pragma once

#include "media/mask.h"
#include "server/http.h"

namespace overpaint::server {

/// The most pixels in one picture that is sent or asked for.
constexpr int64_t kMaxApiPixels = int64_t{8192} * 8192;

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

/// A picture that came in the field of that name, as bare base64 or a data URL. Throws ApiError,
/// also for any other URL and for a path.
PictureFile inline_picture(const Json& value, const std::string& field);
/// Throws ApiError unless the file's header shows a picture within the limit.
PictureFile checked_picture(Blob bytes, const std::string& field);
/// The size that the picture has once it is upright.
Size size_of(const PictureFile& file);

/// As in A1111: what is opaque if the file has transparency, and otherwise what is white.
Mask a1111_mask(const PictureFile& file);
/// As OpenAI has it: what is transparent.
Mask transparent_mask(const PictureFile& file);
Mask inverted(Mask mask);
PictureFile mask_file(const Mask& mask);

/// `how` is a value of the setting "fit".
PictureFile fitted(const PictureFile& file, Size size, const std::string& how);
/// Replaces what the mask marks by the colours around it.
PictureFile with_mask_filled(const PictureFile& file, const Mask& mask);
/// Brings a request's picture and mask to its size, since both APIs return a result of that size.
void fit_to_size(Request& request, const std::string& how);

}  // namespace overpaint::server
