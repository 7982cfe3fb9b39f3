#pragma once

#include "state/gallery/gallery_entry.h"
#include "widgets/canvas/viewport.h"

namespace overpaint {

/// A result, which a wipe can compare with its input, or a running job's preview in its place.
/// Results are read on another thread, and the latest one asked for wins.
class ResultView : public Viewport {
  Q_OBJECT

 public:
  ResultView(const QString& name, const QString& hint);

  void show_result(const Rendering& result);
  void show_kept(const std::optional<Kept>& kept);
  /// A null image brings the result back.
  void set_preview(const QImage& preview);
  void set_comparing(bool comparing);

  const std::optional<Rendering>& result() const { return loaded_.result; }
  const TiledImage& pixels() const { return loaded_.after; }
  const QImage& preview() const { return preview_; }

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
    std::optional<Rendering> result;
    TiledImage after;
    /// The input at the result's size, once it has been asked for.
    TiledImage before;
  };

  void load(const std::function<Rendering()>& source);
  void take(const Loaded& loaded);
  bool is_wiping() const { return is_comparing_ && !loaded_.before.is_null(); }
  void set_wipe(double position);
  void draw_wipe(QPainter& painter, const QRect& exposed) const;

  Loaded loaded_;
  QImage preview_;
  /// What is to be read once the present read ends.
  std::function<Rendering()> next_;
  bool is_reading_ = false;
  bool is_wanted_ = false;
  bool is_comparing_ = false;
  /// The share of the view's width that shows the input.
  double wipe_ = 0.5;
};

}  // namespace overpaint
