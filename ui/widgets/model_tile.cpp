#include "widgets/model_tile.h"

#include <QPainter>
#include <QPainterPath>
#include <QRegularExpression>

namespace overpaint {

QPixmap model_tile(const QImage& preview, const QString& title, int side, double pixel_ratio) {
  QPixmap tile(QSize(side, side) * pixel_ratio);
  tile.setDevicePixelRatio(pixel_ratio);
  tile.fill(Qt::transparent);
  QPainter painter(&tile);
  painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
  const QRect area(0, 0, side, side);
  QPainterPath outline;
  outline.addRoundedRect(area, 5, 5);
  if (!preview.isNull()) {
    painter.setClipPath(outline);
    painter.drawImage(area, preview);
    return tile;
  }
  static const QRegularExpression separator(R"([\W_]+)",
                                            QRegularExpression::UseUnicodePropertiesOption);
  QString initials;
  for (const QString& word : title.split(separator, Qt::SkipEmptyParts).mid(0, 2))
    initials += word.front().toUpper();
  painter.fillPath(outline, QColor::fromHsv(static_cast<int>(qHash(initials, 0) % 360), 110, 110));
  QFont font = painter.font();
  font.setPixelSize(side * 3 / 8);
  font.setBold(true);
  painter.setFont(font);
  painter.setPen(Qt::white);
  painter.drawText(area, Qt::AlignCenter, initials);
  return tile;
}

}  // namespace overpaint
