#pragma once

#include <QFrame>

#include "state/document/generation_area.h"

class QLabel;

namespace overpaint {

class Canvas;
class Document;
class Job;
class Preferences;
class ResultPanel;

/// Shows previews and the chosen result in their place on the canvas, under a bar from which the
/// result is accepted as a layer or discarded. Side by side, they are in the result's own view.
class Staging : public QFrame {
  Q_OBJECT

 public:
  Staging(Document& document, Canvas& canvas, ResultPanel& results, Preferences& preferences);

  /// Shows the job's previews. `placement` is unset if its result has no place on the canvas.
  void follow(Job* job, const std::optional<Placement>& placement);

  QAction* const accept_action;
  QAction* const discard_action;
  QAction* const side_by_side_action;

 private:
  struct Staged {
    Layer layer;
    QRect place;
    bool used_mask;
  };

  void stage();
  void accept();
  void discard();
  void show_staged();

  Document& document_;
  Canvas& canvas_;
  ResultPanel& results_;
  QLabel* position_;
  std::optional<Staged> staged_;
  /// True while the result or the preview to show has no place on the canvas.
  bool needs_view_ = false;
  /// Counts the results that were staged, so that a slow one does not replace a later one.
  int latest_ = 0;
};

}  // namespace overpaint
