// JPEG is decoded by libjpeg itself, because Qt turns CMYK into RGB without the profile, and paints
// the missing part of a cut-off file grey.
#include <cstdio>
#include <cstdlib>
#include <memory>

// libjpeg's headers need <cstdio> before them, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "media/exif.h"
#include "media/formats/formats.h"

namespace overpaint {
namespace {

struct JpegFailure {};

/// Records the kinds of damage for which libjpeg only gives a warning.
struct JpegErrors : jpeg_error_mgr {
  bool file_ended = false;
  bool data_is_broken = false;

  JpegErrors() : jpeg_error_mgr() {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr) { throw JpegFailure(); };
    emit_message = [](j_common_ptr decoder, int) {
      auto& errors = static_cast<JpegErrors&>(*decoder->err);
      const int code = errors.msg_code;
      if (code == JWRN_JPEG_EOF) errors.file_ended = true;
      if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
        errors.data_is_broken = true;
    };
  }
};

std::string jpeg_profile(jpeg_decompress_struct& decoder) {
  JOCTET* bytes = nullptr;
  unsigned size = 0;
  if (jpeg_read_icc_profile(&decoder, &bytes, &size) == FALSE) return "";
  const std::unique_ptr<JOCTET, decltype(&std::free)> owner(bytes, std::free);
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace

StoredPicture read_jpeg(const PictureFile& file) try {
  JpegErrors errors;
  jpeg_decompress_struct decoder{};
  decoder.err = &errors;
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(
      &decoder, jpeg_destroy_decompress);
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, reinterpret_cast<const uint8_t*>(file.bytes->data()), file.bytes->size());
  jpeg_save_markers(&decoder, JPEG_APP0 + 2, 0xFFFF);
  jpeg_read_header(&decoder, TRUE);

  StoredPicture stored{.is_cmyk = decoder.out_color_space == JCS_CMYK,
                       .profile = jpeg_profile(decoder),
                       .orientation = read_exif(*file.bytes).orientation,
                       .is_lossy = true};
  QImage::Format format = stored.is_cmyk ? QImage::Format_RGBA8888 : QImage::Format_Grayscale8;
  if (decoder.out_color_space == JCS_RGB) {
    decoder.out_color_space = JCS_EXT_BGRA;
    format = QImage::Format_RGB32;
  } else if (!stored.is_cmyk && decoder.out_color_space != JCS_GRAYSCALE) {
    return {};
  }
  stored.image = allocate_image(
      {static_cast<int>(decoder.image_width), static_cast<int>(decoder.image_height)}, format,
      file);

  // In a file of one Huffman scan, libjpeg can tell whether more than the end marker is missing.
  const bool needs_end_marker =
      jpeg_has_multiple_scans(&decoder) == TRUE || decoder.arith_code == TRUE;
  jpeg_start_decompress(&decoder);
  for (int row = 0; row < stored.image.height(); ++row) {
    JSAMPROW line = stored.image.scanLine(row);
    jpeg_read_scanlines(&decoder, &line, 1);
  }
  if (errors.file_ended && (errors.data_is_broken || needs_end_marker)) return {};
  if (errors.data_is_broken) stored.warnings.emplace_back("is damaged, so part of it may be wrong");
  // Photoshop stores CMYK inverted, with 255 for no ink, and other programs follow it.
  if (stored.is_cmyk) stored.image.invertPixels(QImage::InvertRgba);
  return stored;
} catch (const JpegFailure&) {
  return {};
}

std::string_view jpeg_segment(std::string_view file, uint8_t marker, std::string_view prefix) {
  constexpr uint8_t kStartOfScan = 0xDA;
  if (!file.starts_with("\xFF\xD8")) return {};
  size_t at = 2;
  const auto byte = [&](size_t offset) -> size_t {
    return static_cast<uint8_t>(file[at + offset]);
  };
  while (at + 4 <= file.size() && byte(0) == 0xFF && byte(1) != kStartOfScan) {
    const size_t length = std::max<size_t>(byte(2) * 256 + byte(3), 2);
    const std::string_view data = file.substr(at + 4, length - 2);
    if (byte(1) == marker && data.starts_with(prefix)) return data;
    at += byte(1) == 0xFF ? 1 : 2 + length;
  }
  return {};
}

}  // namespace overpaint
