#pragma once

#include <QImage>
#include <QMimeData>
#include <QWidget>
#include <functional>
#include <memory>

#include "settings/request.h"

namespace overpaint {

/// The data of a picture for the clipboard or a drag. It is null for a null image.
std::unique_ptr<QMimeData> mime_of(const QImage& image);
/// The same for a PNG, which keeps its settings and is also offered as a file of that name.
std::unique_ptr<QMimeData> mime_of(const Blob& png, const QString& name);

/// True for the temporary file that such data offers.
bool is_dragged_file(const QString& path);

/// Gives a view of a picture a context menu, Ctrl+C, and a drag to other programs.
class PictureSharing : public QObject {
  Q_OBJECT

 public:
  /// Returns null if there is no picture.
  using Source = std::function<std::unique_ptr<QMimeData>()>;

  PictureSharing(QWidget* view, Source source);

  /// More entries for the context menu.
  QList<QAction*> actions;
  /// These return false while the view has its own use for a button of the mouse.
  std::function<bool(Qt::KeyboardModifiers)> may_drag = [](Qt::KeyboardModifiers) { return true; };
  std::function<bool()> may_show_menu = [] { return true; };

 Q_SIGNALS:
  void drag_started(const QMimeData& mime);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  /// Calls the source, and tells the user if it fails.
  std::unique_ptr<QMimeData> picture() const;
  void show_error(const QString& cause) const;
  void copy() const;
  void save() const;
  void show_menu(QPoint place);
  void drag(QWidget& pressed, const QMouseEvent& event);

  QWidget* view_;
  Source source_;
  std::optional<QPointF> press_;
};

}  // namespace overpaint
