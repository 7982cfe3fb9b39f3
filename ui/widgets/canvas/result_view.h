#pragma once

#include "state/gallery/gallery_entry.h"
#include "widgets/canvas/viewport.h"
#include "widgets/picture_sharing.h"

namespace overpaint {

/// A checkerboard shows where a picture is transparent.
QImage over_checkerboard(QImage image);

/// Shows a result, with an optional wipe against its input, or a running job's preview. Results are
/// read on another thread, and only the latest request is shown.
class ResultView : public Viewport {
  Q_OBJECT

 public:
  ResultView(const QString& name, const QString& hint);

  void show_result(const GeneratedPicture& result);
  void show_entry(const std::optional<GalleryEntry>& entry);
  /// A null image brings the result back.
  void set_preview(const QImage& preview);
  void set_comparing(bool comparing);

  const std::optional<GeneratedPicture>& result() const { return loaded_.result; }
  const TiledImage& pixels() const { return loaded_.after; }
  const QImage& preview() const { return preview_; }
  bool is_reading() const { return is_reading_; }

  PictureSharing* const sharing;

 Q_SIGNALS:
  void shown();
  void failed(const QString& cause);

 protected:
  bool left_button_pans() const override { return !is_wiping(); }
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Loaded {
    std::optional<GeneratedPicture> result;
    TiledImage after;
    /// The input, scaled to the result's size. It is loaded only for comparing.
    TiledImage before;
  };

  void load(const std::function<GeneratedPicture()>& source);
  void take(const Loaded& loaded);
  bool is_wiping() const { return is_comparing_ && !loaded_.before.is_blank(); }
  void set_wipe(double position);
  void draw_wipe(QPainter& painter, const QRect& exposed) const;

  Loaded loaded_;
  QImage preview_;
  /// The source to read when the current read ends.
  std::function<GeneratedPicture()> next_;
  bool is_reading_ = false;
  bool is_wanted_ = false;
  bool is_comparing_ = false;
  /// The share of the view's width that shows the input.
  double wipe_ = 0.5;
};

}  // namespace overpaint
