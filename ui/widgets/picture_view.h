#pragma once

#include <QImage>
#include <QWidget>

namespace overpaint {

/// Shows a picture as large as fits, or a hint where there is none.
class PictureView : public QWidget {
  Q_OBJECT

 public:
  PictureView(const QString& name, QString hint);

  const QImage& picture() const { return picture_; }
  void set_picture(const QImage& picture);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString hint_;
  QImage picture_;
};

}  // namespace overpaint
