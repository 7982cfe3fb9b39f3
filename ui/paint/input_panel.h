#pragma once

#include <QWidget>
#include <functional>
#include <optional>

#include "settings/request.h"

class QLabel;
class QMimeData;

namespace overpaint {

class PictureView;

/// The picture to repaint, and the ways to get one. Pictures are read on another thread, the
/// latest one asked for wins, and a bad one leaves the present one in place.
class InputPanel : public QWidget {
  Q_OBJECT

 public:
  InputPanel();

  const std::optional<PictureFile>& file() const { return file_; }
  bool is_reading() const { return reading_; }

  void open(const QString& path);
  void take(const PictureFile& file);
  /// Takes what was dropped or pasted.
  void take(const QMimeData& mime);
  static bool can_take(const QMimeData& mime);

  QAction* const open_action;
  QAction* const paste_action;
  QAction* const remove_action;

 Q_SIGNALS:
  void reading_started();
  void changed();
  void failed(const QString& cause);

 private:
  void choose_file();
  void read(const std::function<PictureFile()>& source);
  void show_picture(std::optional<PictureFile> file, const QImage& picture, const QString& caption);

  PictureView* view_;
  QLabel* caption_;
  std::optional<PictureFile> file_;
  QString folder_;
  int latest_read_ = 0;
  bool reading_ = false;
};

}  // namespace overpaint
