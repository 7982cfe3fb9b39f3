#pragma once

#include <QImage>
#include <array>
#include <functional>
#include <mutex>

#include "settings/request.h"

namespace overpaint {

/// A picture (RGB32) or a mask (Alpha8) in square tiles, each with its mipmaps. Copies share their
/// unchanged tiles, so a copy for undo or for another thread is cheap, and an edit or a repaint
/// costs only the tiles that it touches.
class TiledImage {
 public:
  static constexpr int kTileSide = 256;
  /// Mipmap level n is 2^n times smaller.
  static constexpr int kLevels = 6;

  TiledImage() = default;
  /// `file`, if given, holds the bytes that the image was decoded from.
  explicit TiledImage(const QImage& image, Blob file = {});
  static TiledImage empty_mask(QSize size);
  /// Throws InputError.
  static TiledImage decode(const PictureFile& file);

  bool is_null() const { return tiles_.empty(); }
  /// True for a mask that marks nothing.
  bool is_blank() const;
  QSize size() const { return size_; }
  QRect rect() const { return {{}, size_}; }

  /// `area` is in that level's pixels.
  QImage copy(const QRect& area, int level = 0) const;
  QImage whole() const { return copy(rect()); }
  /// Returns the original file, or else a PNG that is encoded once. A mask's PNG is greyscale.
  Blob file() const;

  /// Calls `visit` with the corner of each tile that meets `area`.
  void each_tile(const QRect& area, const std::function<void(QPoint)>& visit) const;
  const QImage& tile(QPoint corner) const { return tiles_[index_of(corner)]->levels[0]; }
  void set_tile(QPoint corner, const QImage& pixels);
  /// True if one image is an unedited copy of the other. No pixels are compared.
  bool is_copy_of(const TiledImage& other) const {
    return size_ == other.size_ && tiles_ == other.tiles_;
  }
  /// The bytes of the tiles that this image does not share with `other`.
  int64_t bytes_apart_from(const TiledImage& other) const;

 private:
  struct Tile {
    explicit Tile(const QImage& pixels);

    std::array<QImage, kLevels> levels;
    bool is_blank = false;
  };

  struct Encoding {
    std::mutex mutex;
    Blob file;
  };

  size_t index_of(QPoint corner) const;

  QSize size_;
  std::vector<std::shared_ptr<const Tile>> tiles_;
  std::shared_ptr<Encoding> encoding_ = std::make_shared<Encoding>();
};

}  // namespace overpaint
