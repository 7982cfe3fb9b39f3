#include "media/framing.h"

#include <QImage>
#include <algorithm>

#include "base/numbers.h"

namespace overpaint {

QImage cut(const QImage& image, Region region) {
  const auto [width, height] = region.size;
  check_picture_size(region.size, "The picture at its new shape");
  QImage part(width, height, image.format());
  if (part.isNull()) throw std::bad_alloc();
  const int64_t bytes = image.depth() / 8;
  for (int row = 0; row < height; ++row) {
    const uchar* from = image.constScanLine(std::clamp(region.top + row, 0, image.height() - 1));
    uchar* to = part.scanLine(row);
    for (int column = 0; column < width;) {
      const int source = region.left + column;
      const bool inside = source >= 0 && source < image.width();
      const int run = inside ? std::min(width - column, image.width() - source) : 1;
      std::copy_n(from + std::clamp(source, 0, image.width() - 1) * bytes, run * bytes,
                  to + column * bytes);
      column += run;
    }
  }
  return part;
}

Picture cut(const Picture& picture, Region region, Size scaled_to) {
  return from_qimage(cut(view_of(picture), region)
                         .scaled(scaled_to.width, scaled_to.height, Qt::IgnoreAspectRatio,
                                 Qt::SmoothTransformation),
                     picture.alpha.empty() ? Transparency::Flatten : Transparency::Keep);
}

Picture cover(const Picture& picture, Size size) {
  if (picture.size == size) return picture;
  const QSize whole(picture.size.width, picture.size.height);
  const QSize target(size.width, size.height);
  const QSize excess = whole - target;
  const bool only_cut = excess.isValid() && excess.width() < 8 && excess.height() < 8;
  const QSize kept =
      only_cut ? target : target.scaled(whole, Qt::KeepAspectRatio).expandedTo({1, 1});
  return cut(picture,
             {(whole.width() - kept.width()) / 2,
              (whole.height() - kept.height()) / 2,
              {kept.width(), kept.height()}},
             size);
}

Picture fit(const Picture& picture, Size size, const std::string& how) {
  if (how == "crop") return cover(picture, size);
  if (how == "stretch") return cut(picture, {0, 0, picture.size}, size);
  // Scale before padding, so that a long strip never becomes a huge square in memory.
  const QSize inner = QSize(picture.size.width, picture.size.height)
                          .scaled(size.width, size.height, Qt::KeepAspectRatio)
                          .expandedTo({1, 1});
  return cut(cut(picture, {0, 0, picture.size}, {inner.width(), inner.height()}),
             {(inner.width() - size.width) / 2, (inner.height() - size.height) / 2, size}, size);
}

Size grown_to_shape(Size size, Size shape) {
  const auto along = [](int64_t side, int wanted, int per) {
    return static_cast<int>(divide_up(side * wanted, per));
  };
  return {std::max(size.width, along(size.height, shape.width, shape.height)),
          std::max(size.height, along(size.width, shape.height, shape.width))};
}

}  // namespace overpaint
