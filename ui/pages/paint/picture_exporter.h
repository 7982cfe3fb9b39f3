#pragma once

#include <QAction>
#include <QWidget>

#include "state/document/document.h"

namespace overpaint {

class Preferences;

/// Saves the canvas as one picture, or with its layers as OpenRaster or PSD.
class PictureExporter : public QObject {
  Q_OBJECT

 public:
  PictureExporter(Document& document, Preferences& preferences, QWidget* page);

  QAction* const action;

 Q_SIGNALS:
  void exported(const QString& path);
  /// The file differs from the canvas in this way.
  void notice(const QString& text);
  void failed(const QString& cause);

 private:
  void choose_destination();

  Document& document_;
  Preferences& preferences_;
  QWidget* page_;
};

}  // namespace overpaint
