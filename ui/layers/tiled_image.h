#pragma once

#include <QHash>
#include <QImage>
#include <array>
#include <functional>
#include <mutex>

#include "settings/request.h"

namespace overpaint {

/// Colours (premultiplied ARGB) or a mask (Alpha8) on a plane without edges, in square tiles that
/// each have their mipmaps. Only tiles that show something are stored, and copies share them. So a
/// copy for undo or for another thread is cheap, and memory grows with the painted area.
class TiledImage {
 public:
  static constexpr int kTileSide = 256;
  /// Mipmap level n is 2^n times smaller.
  static constexpr int kLevels = 6;

  struct Tile {
    explicit Tile(const QImage& pixels);

    /// The SHA-256 of the pixels, which is computed once.
    const std::string& hash() const;

    /// No two tiles of a process have the same number.
    uint64_t number;
    std::array<QImage, kLevels> levels;
    /// The bounds of what is not transparent, in the tile's own pixels.
    QRect used;
    bool is_opaque = false;

   private:
    mutable std::once_flag hashed_;
    mutable std::string hash_;
  };

  TiledImage() = default;
  /// `file`, if given, holds the bytes that the image was decoded from.
  explicit TiledImage(const QImage& image, QPoint corner = {}, Blob file = {});
  static TiledImage empty_mask();
  /// Throws InputError.
  static TiledImage decode(const PictureFile& file, QPoint corner = {});

  bool is_mask() const { return format_ == QImage::Format_Alpha8; }
  bool is_blank() const { return tiles_.isEmpty(); }
  /// The bounds of what is not transparent.
  QRect bounds() const;
  /// The place of the image that this was made from, whatever has been painted since.
  QRect rect() const { return rect_; }
  QSize size() const { return rect_.size(); }
  /// The file that the image was decoded from; null once it has been edited.
  const Blob& file() const { return file_; }

  /// `area` is in that level's pixels.
  QImage copy(const QRect& area, int level = 0) const;
  QImage whole() const { return copy(rect_); }

  /// Calls `visit` with the corner of each place for a tile that meets `area`.
  static void each_corner(const QRect& area, const std::function<void(QPoint)>& visit);
  /// Assembles an area of a level from tiles. `tile_at` may return a null image for an empty place.
  static QImage assemble(const QRect& area, int level, QImage::Format format,
                         const std::function<QImage(QPoint)>& tile_at);
  /// The corners of the stored tiles, row by row.
  QList<QPoint> corners() const;
  /// Returns null where nothing is stored.
  const Tile* find(QPoint corner) const { return tiles_.value(corner).get(); }
  /// The pixels of a tile, also where nothing is stored.
  QImage tile(QPoint corner) const;
  void set_tile(QPoint corner, const QImage& pixels);

  /// A number that changes with each edit, and that only unedited copies share.
  uint64_t revision() const { return is_blank() ? 0 : revision_; }
  /// No pixels are compared.
  bool operator==(const TiledImage& other) const { return revision() == other.revision(); }
  /// The bytes of the tiles that this image does not share with `other`.
  int64_t bytes_apart_from(const TiledImage& other) const;

 private:
  QImage::Format format_ = QImage::Format_ARGB32_Premultiplied;
  QRect rect_;
  QHash<QPoint, std::shared_ptr<const Tile>> tiles_;
  uint64_t revision_ = 0;
  Blob file_;
};

/// A transparent image. Throws InputError if it is over the limit for pictures.
QImage blank_image(QSize size, QImage::Format format = QImage::Format_ARGB32_Premultiplied);
/// Encodes a premultiplied image, without an alpha channel if it is opaque.
Blob png_of(QImage image);
bool is_opaque(const QImage& image);
/// The area that covers `area` at a mipmap level.
QRect at_level(const QRect& area, int level);
/// The highest mipmap level that has a pixel for each one of a picture that is scaled so.
int level_for_scale(double scale);

}  // namespace overpaint
