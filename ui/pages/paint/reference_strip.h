#pragma once

#include <QLabel>
#include <QListWidget>
#include <QToolButton>
#include <QWidget>
#include <functional>

#include "settings/request.h"
#include "widgets/picture_sources.h"

namespace overpaint {

/// The pictures that the prompt refers to, numbered in a row. It takes drops and pastes, and asks
/// for each change with `edited`.
class ReferenceStrip : public QWidget {
  Q_OBJECT

 public:
  ReferenceStrip();

  void set_pictures(const PictureFiles& pictures);

 Q_SIGNALS:
  void edited(const QString& label, const overpaint::PictureFiles& pictures);
  void failed(const QString& cause);

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  /// With the focus on the list, Paste and Delete act on it, and not on the canvas.
  bool eventFilter(QObject* list, QEvent* event) override;

 private:
  void choose_files();
  void append(const PictureReader& read);
  void remove_current();
  void move_current(int places);

  PictureFiles pictures_;
  QListWidget* list_;
  QLabel* hint_;
  QToolButton* remove_;
};

}  // namespace overpaint
