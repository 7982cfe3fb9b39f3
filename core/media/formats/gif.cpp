// Qt decodes as much of a cut-off GIF as there is and reports success, and it drops the comment.
#include "media/formats/formats.h"

namespace overpaint {
namespace {

/// Walks the blocks of a GIF without decoding them.
class GifBlocks {
 public:
  explicit GifBlocks(std::string_view file) : file_(file) {
    constexpr size_t kHeaderBytes = 13;
    constexpr size_t kCommentLabel = 0xFE;
    at_ = kHeaderBytes + palette_bytes(byte(10));
    while (byte(at_) == '!' || byte(at_) == ',') {
      if (byte(at_) == ',') {
        ++frames;
        // Skip the frame's position and flags, its local palette, and its LZW code size.
        at_ += 10 + palette_bytes(byte(at_ + 9)) + 1;
        skip_data(false);
      } else {
        at_ += 2;
        skip_data(byte(at_ - 1) == kCommentLabel && comment.empty());
      }
    }
  }

  bool is_cut_off() const { return at_ > file_.size(); }

  int frames = 0;
  std::string comment;

 private:
  static size_t palette_bytes(size_t flags) {
    return (flags & 0x80) == 0 ? 0 : size_t{6} << (flags & 7);
  }

  size_t byte(size_t at) const { return at < file_.size() ? static_cast<uint8_t>(file_[at]) : 0; }

  /// Skips a run of sub-blocks. Each begins with its length, and an empty one ends the run.
  void skip_data(bool is_comment) {
    while (const size_t length = byte(at_++)) {
      if (is_comment) comment += file_.substr(at_, length);
      at_ += length;
    }
  }

  std::string_view file_;
  size_t at_ = 0;
};

}  // namespace

StoredPicture read_gif(const PictureFile& file) {
  const GifBlocks blocks(*file.bytes);
  if (blocks.is_cut_off()) return {};
  StoredPicture stored = read_with_qt(file, "gif");
  stored.has_more_frames = blocks.frames > 1;
  return stored;
}

std::string gif_comment(std::string_view file) {
  return file.starts_with("GIF8") ? GifBlocks(file).comment : "";
}

}  // namespace overpaint
