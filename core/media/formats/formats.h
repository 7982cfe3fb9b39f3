// The code for each picture format: decoders for the formats that Qt lacks or reads only in part,
// and access to each format's metadata.
#pragma once

#include <QImage>

#include "media/picture.h"

namespace overpaint {

/// A picture as its file holds it, before its colour profile and its orientation are applied.
struct StoredPicture {
  /// Null if the file is damaged or cut off.
  QImage image = {};
  /// True if each pixel's four bytes are C, M, Y and K. Any alpha is then in `cmyk_alpha`.
  bool is_cmyk = false;
  QImage cmyk_alpha = {};
  /// The bytes of its ICC profile, if it has one.
  std::string profile = {};
  /// The EXIF orientation, from 1 to 8.
  int orientation = 1;
  bool has_more_frames = false;
  bool is_lossy = false;
  /// Messages for the user, without their subject, "The picture NAME".
  Texts warnings = {};
};

/// Allocates an image for a decoder. Throws InputError, naming the file, if it is empty or too big.
QImage allocate_image(Size size, QImage::Format format, const PictureFile& file);

StoredPicture read_jpeg(const PictureFile& file);
StoredPicture read_tiff(const PictureFile& file);
StoredPicture read_avif(const PictureFile& file);
StoredPicture read_tga(const PictureFile& file);
StoredPicture read_png(const PictureFile& file);
StoredPicture read_webp(const PictureFile& file);
StoredPicture read_gif(const PictureFile& file);
StoredPicture read_bmp(const PictureFile& file);
/// Decodes with QImageReader. `format` is Qt's name for the format.
StoredPicture read_with_qt(const PictureFile& file, const std::string& format);

/// These two need only the first bytes of a file.
bool is_avif(std::string_view file);
bool is_tga(std::string_view file);

// These return an empty result if the file is of another format, or lacks the part.

std::string_view png_chunk(std::string_view file, std::string_view type);
std::string_view webp_chunk(std::string_view file, const char* type);
/// Returns the data of the first segment that has this marker and begins with `prefix`.
std::string_view jpeg_segment(std::string_view file, uint8_t marker, std::string_view prefix);
std::string avif_exif(std::string_view file);
std::string gif_comment(std::string_view file);

/// Inserts a chunk, given as its type and then its data, right after a PNG's header.
std::string with_png_chunk(std::string png, const std::string& chunk);
/// Adds a text chunk to a PNG. It is uncompressed, because ComfyUI does not read compressed text.
std::string with_png_text(std::string png, std::string_view key, const std::string& text);

}  // namespace overpaint
