#include "state/document/artwork.h"

#include <QFileInfo>
#include <QPainter>

#include "base/errors.h"
#include "media/mask_file.h"
#include "state/text.h"

namespace overpaint {

Artwork Artwork::of(const QString& name, TiledImage picture) {
  TiledImage mask = TiledImage::empty_mask(picture.size());
  return {name, std::move(picture), std::move(mask)};
}

Artwork Artwork::read(const PictureFile& picture, const std::optional<PictureFile>& mask) {
  Artwork artwork = of(QFileInfo(text_of(picture.name)).fileName(), TiledImage::decode(picture));
  if (!mask) return artwork;
  const auto [width, height] =
      std::pair(artwork.picture.size().width(), artwork.picture.size().height());
  MaskReading reading = read_mask_file(*mask, {{width, height}, {}});
  // Copying a photograph's pixels is slow, and only a mask with transparency is compared with them.
  if (reading.depends_on_picture)
    reading = read_mask_file(*mask, from_qimage(artwork.picture.whole()));
  artwork.mask =
      TiledImage(QImage(reading.mask.levels.data(), width, height, width, QImage::Format_Alpha8));
  return artwork;
}

Artwork Artwork::blank(QSize size) {
  QImage paper(size, QImage::Format_RGB32);
  paper.fill(Qt::white);
  return of(QObject::tr("Sketch"), TiledImage(paper));
}

Artwork Artwork::reframed(const QRect& frame) const {
  if (!frame.intersects(picture.rect())) throw InputError("Nothing of the picture would be left.");
  const Region region{frame.left(), frame.top(), {frame.width(), frame.height()}};
  const TiledImage pixels(cut(picture.whole(), region));
  Mask added{region.size, std::vector<uint8_t>(region.size.area(), 255)};
  const QRect old = (picture.rect() & frame).translated(-frame.topLeft());
  for (int64_t row = old.top(); row <= old.bottom(); ++row)
    std::fill_n(&added.levels[row * frame.width() + old.left()], old.width(), 0);
  // The mask fades into the old picture, so that the new part joins it without a seam.
  added = feathered(std::move(added), std::min(old.width(), old.height()) / 10);
  QImage marks(added.levels.data(), frame.width(), frame.height(), frame.width(),
               QImage::Format_Alpha8);
  QPainter(&marks).drawImage(-frame.topLeft(), mask.whole());
  return {name, pixels, TiledImage(marks), has_unsaved_strokes};
}

Artwork Artwork::with_mask_inverted() const {
  QImage marks = mask.whole();
  marks.invertPixels(QImage::InvertRgba);
  return {name, picture, TiledImage(marks), has_unsaved_strokes};
}

Artwork Artwork::with_mask_cleared() const {
  return {name, picture, TiledImage::empty_mask(picture.size()), has_unsaved_strokes};
}

Request Artwork::attached_to(Request request) const {
  if (picture.is_null()) return request;
  request.image = {name.toStdString(), picture.file()};
  if (!mask.is_blank()) request.mask = {"mask", mask.file()};
  return request;
}

}  // namespace overpaint
