#include "widgets/picture_view.h"

#include <QPainter>
#include <QStyle>

#include "widgets/picture_sharing.h"

namespace overpaint {

PictureView::PictureView(const QString& name, QString hint) : hint_(std::move(hint)) {
  setObjectName(name);
  setMinimumSize(140, 140);
  setFocusPolicy(Qt::StrongFocus);
  setAccessibleName(hint_);
  new PictureSharing(this, [this] { return mime_of(picture_); });
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void PictureView::set_picture(const QImage& picture) {
  picture_ = picture;
  update();
}

void PictureView::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
  painter.setPen(Qt::NoPen);
  painter.setBrush(palette().base());
  painter.drawRoundedRect(rect(), 6, 6);
  const QRect room = rect().marginsRemoved({8, 8, 8, 8});
  if (picture_.isNull()) {
    painter.setPen(palette().placeholderText().color());
    painter.drawText(room, Qt::AlignCenter | Qt::TextWordWrap, hint_);
    return;
  }
  const QSize fitted = picture_.size().scaled(room.size(), Qt::KeepAspectRatio);
  painter.drawImage(QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter, fitted, room), picture_);
}

}  // namespace overpaint
