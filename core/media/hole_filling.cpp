#include "media/hole_filling.h"

#include <QPainter>

namespace overpaint {
namespace {

/// Gortler et al.'s pull-push: each level is laid over the next coarser one, which is filled first.
QImage pull_push(const QImage& image) {
  if (image.width() * image.height() == 1) {
    QImage mean = image.convertToFormat(QImage::Format_RGBA64);
    const QColor colour = mean.pixelColor(0, 0);
    mean.fill(colour.alphaF() == 0 ? QColor(Qt::white) : QColor(colour.rgb()));
    return mean.convertToFormat(image.format());
  }
  const auto scaled = [](const QImage& from, QSize size) {
    return from.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
  };
  QImage filled =
      scaled(pull_push(scaled(image, (image.size() / 2).expandedTo({1, 1}))), image.size());
  // A coarse pixel that is only partly known counts as known, so that near colours prevail.
  QPainter painter(&filled);
  for (int pass = 0; pass < 4; ++pass) painter.drawImage(0, 0, image);
  return filled;
}

}  // namespace

QImage filled_from_surroundings(const QImage& image) {
  // The fill is smooth, so a reduced picture gives it. Sixteen bits keep faint pixels' colours.
  constexpr int kSide = 1024;
  const QSize size = image.size()
                         .boundedTo(image.size().scaled(kSide, kSide, Qt::KeepAspectRatio))
                         .expandedTo({1, 1});
  const QImage small = image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
  // It is const, because Qt 6.4 paints into freed memory after converting a painted image in place.
  const QImage deep = pull_push(small.convertToFormat(QImage::Format_RGBA64_Premultiplied));
  QImage filled = deep.convertToFormat(QImage::Format_RGB32)
                      .scaled(image.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
  QPainter(&filled).drawImage(0, 0, image);
  return filled;
}

}  // namespace overpaint
