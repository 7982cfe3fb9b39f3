#include "media/exif.h"

#include <libexif/exif-data.h>
#include <webp/mux.h>

#include <QStringConverter>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/errors.h"
#include "media/formats/formats.h"

namespace overpaint {
namespace {

using namespace std::string_view_literals;
using ExifHandle = std::unique_ptr<ExifData, decltype(&exif_data_unref)>;
using Mux = std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)>;

constexpr std::string_view kExifHeader = "Exif\0\0"sv;
constexpr std::string_view kUnicode = "UNICODE\0"sv;

WebPData webp_data(std::string_view bytes) {
  return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
}

std::string_view bytes_at(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Returns null unless the file is a WebP.
Mux open_webp(std::string_view file) {
  const WebPData data = webp_data(file);
  return {WebPMuxCreate(&data, 0), WebPMuxDelete};
}

/// Returns the file's EXIF block, starting with kExifHeader, or "" if it has none.
std::string exif_block_in(std::string_view file) {
  constexpr uint8_t kApp1Marker = 0xE1;
  std::string block = avif_exif(file);
  for (const std::string_view found : {jpeg_segment(file, kApp1Marker, kExifHeader),
                                       png_chunk(file, "eXIf"), webp_chunk(file, "EXIF")}) {
    if (!found.empty()) block = found;
  }
  if (!block.empty() && !block.starts_with(kExifHeader)) block.insert(0, kExifHeader);
  return block;
}

std::string up_to_zero(std::string_view text) {
  return std::string(text.substr(0, text.find('\0')));
}

/// ComfyUI and its custom nodes use various tags, and their graphs often lie beyond the 64 kB that
/// libexif reads. So the graph is found by searching for its label.
std::string comfyui_graph_in(std::string_view block) {
  const size_t label = std::min(block.find("prompt:{"), block.find("Prompt:{"));
  return label == std::string_view::npos ? "" : up_to_zero(block.substr(block.find('{', label)));
}

std::string comment_text(std::string_view stored) {
  // Eight bytes that name the encoding should come first, but some programs leave them out.
  const std::string_view encoding = stored.substr(0, kUnicode.size());
  if (!encoding.ends_with('\0')) return std::string(stored);
  const QByteArrayView text = stored.substr(encoding.size());
  if (encoding != kUnicode) return text.toByteArray().toStdString();
  // A1111 writes UTF-16BE and others UTF-16LE. The zero bytes of ASCII letters show which it is.
  std::array<int64_t, 2> zeros{};
  for (qsizetype at = 0; at < text.size(); ++at) zeros.at(at % 2) += text[at] == 0 ? 1 : 0;
  const QString decoded =
      QStringDecoder(zeros[0] < zeros[1] ? QStringDecoder::Utf16LE : QStringDecoder::Utf16BE)(text);
  return decoded.toStdString();
}

/// Builds an EXIF block, starting with kExifHeader, that holds only a UserComment.
std::string exif_block(const std::string& comment) {
  const QByteArray text = QStringEncoder(QStringEncoder::Utf16BE)(QString::fromStdString(comment));
  const std::string value = std::string(kUnicode) + text.toStdString();
  const ExifHandle data(exif_data_new(), exif_data_unref);
  ExifEntry* entry = exif_entry_new();
  entry->tag = EXIF_TAG_USER_COMMENT;
  entry->format = EXIF_FORMAT_UNDEFINED;
  entry->components = entry->size = value.size();
  entry->data = static_cast<uint8_t*>(std::malloc(value.size()));
  std::ranges::copy(value, entry->data);
  exif_content_add_entry(data->ifd[EXIF_IFD_EXIF], entry);
  exif_entry_unref(entry);
  uint8_t* saved = nullptr;
  unsigned size = 0;
  exif_data_save_data(data.get(), &saved, &size);
  const std::unique_ptr<uint8_t, decltype(&std::free)> owner(saved, std::free);
  return std::string(bytes_at(saved, size));
}

}  // namespace

Exif read_exif(std::string_view file) {
  const std::string block = exif_block_in(file);
  if (block.empty()) return {};
  const ExifHandle data(exif_data_new(), exif_data_unref);
  // With this option, libexif would rewrite a comment that does not follow the specification.
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_load_data(data.get(), webp_data(block).bytes, block.size());
  const auto stored = [&](ExifIfd directory, ExifTag tag) {
    const ExifEntry* entry = exif_content_get_entry(data->ifd[directory], tag);
    return entry ? bytes_at(entry->data, entry->size) : "";
  };
  Exif exif{.user_comment = up_to_zero(comment_text(stored(EXIF_IFD_EXIF, EXIF_TAG_USER_COMMENT))),
            .comfyui_graph = comfyui_graph_in(block)};
  if (const std::string_view tag = stored(EXIF_IFD_0, EXIF_TAG_ORIENTATION); tag.size() >= 2)
    exif.orientation = exif_get_short(webp_data(tag).bytes, exif_data_get_byte_order(data.get()));
  return exif;
}

std::string with_user_comment(const std::string& file, const std::string& comment) {
  const std::string block = exif_block(comment);
  const size_t length = block.size() + 2;
  if (length >= 0xFFFF) {
    throw InputError(
        "The prompts are too long for EXIF data: save a PNG, or leave the settings out.");
  }
  if (const Mux mux = open_webp(file)) {
    const WebPData chunk = webp_data(std::string_view(block).substr(kExifHeader.size()));
    WebPData whole{};
    if (WebPMuxSetChunk(mux.get(), "EXIF", &chunk, 0) != WEBP_MUX_OK ||
        WebPMuxAssemble(mux.get(), &whole) != WEBP_MUX_OK) {
      throw Error("The settings could not be added to the WebP file.");
    }
    std::string result(bytes_at(whole.bytes, whole.size));
    WebPDataClear(&whole);
    return result;
  }
  // In a JPEG, the EXIF segment goes after the start marker and the JFIF segment.
  const size_t at = 4 + static_cast<uint8_t>(file.at(5));
  return file.substr(0, at) + "\xFF\xE1" + static_cast<char>(length >> 8) +
         static_cast<char>(length & 0xFF) + block + file.substr(at);
}

}  // namespace overpaint
