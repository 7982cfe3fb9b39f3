#pragma once

#include <QWidget>

namespace overpaint {

/// Stacks banners over a part of a page, so that they appear without moving anything.
class NoticeArea : public QWidget {
 public:
  /// `anchor` is the page, or one of its descendants.
  NoticeArea(QWidget* page, QWidget* anchor, const QList<QWidget*>& banners,
             Qt::Alignment corner = Qt::AlignTop | Qt::AlignHCenter);

 protected:
  bool event(QEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void place();

  QWidget* anchor_;
  Qt::Alignment corner_;
};

}  // namespace overpaint
