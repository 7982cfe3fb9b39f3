#pragma once

#include <QImage>
#include <QWidget>

#include "layers/tiled_image.h"

namespace overpaint {

/// A small view of a picture, on which a click or the arrow keys move one tile.
class TilePicker : public QWidget {
  Q_OBJECT

 public:
  explicit TilePicker(const TiledImage& picture);

  /// In the picture's pixels, and within it.
  QRect tile() const;
  void set_tile_side(int side);

 Q_SIGNALS:
  void moved();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
  void mouseMoveEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  /// Where the picture is drawn.
  QRect shown() const;
  void move_to(QPoint centre);

  QSize size_;
  QImage thumbnail_;
  QPoint centre_;
  int side_ = 1;
};

}  // namespace overpaint
