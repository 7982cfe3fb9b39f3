#include <webp/decode.h>
#include <webp/mux.h>

#include <memory>

#include "media/exif.h"
#include "media/formats/formats.h"

namespace overpaint {

StoredPicture read_webp(const PictureFile& file) {
  constexpr int kLossyFormat = 1;
  const auto* data = reinterpret_cast<const uint8_t*>(file.bytes->data());
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(data, file.bytes->size(), &features) != VP8_STATUS_OK) return {};
  StoredPicture stored;
  if (features.has_animation != 0) {
    stored = read_with_qt(file, "webp");
  } else {
    // Decode with libwebp, because Qt refuses very small files, such as those of a simple mask.
    QImage& image = stored.image = allocate_image(
        {features.width, features.height},
        features.has_alpha != 0 ? QImage::Format_ARGB32 : QImage::Format_RGB32, file);
    if (!WebPDecodeBGRAInto(data, file.bytes->size(), image.bits(), image.sizeInBytes(),
                            static_cast<int>(image.bytesPerLine()))) {
      return {};
    }
  }
  stored.profile = webp_chunk(*file.bytes, "ICCP");
  stored.orientation = read_exif(*file.bytes).orientation;
  stored.has_more_frames = features.has_animation != 0;
  stored.is_lossy = features.format == kLossyFormat;
  return stored;
}

std::string_view webp_chunk(std::string_view file, const char* type) {
  const WebPData whole{reinterpret_cast<const uint8_t*>(file.data()), file.size()};
  // The mux does not copy the data, so the result points into `file`.
  const std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)> mux(WebPMuxCreate(&whole, 0),
                                                               WebPMuxDelete);
  WebPData chunk{};
  if (!mux || WebPMuxGetChunk(mux.get(), type, &chunk) != WEBP_MUX_OK) return {};
  return {reinterpret_cast<const char*>(chunk.bytes), chunk.size};
}

}  // namespace overpaint
