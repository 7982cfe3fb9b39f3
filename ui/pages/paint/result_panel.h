#pragma once

#include <QWidget>

#include "protocol/replies.h"
#include "state/gallery/gallery_entry.h"

class QLabel;

namespace overpaint {

class Document;
class Fold;
class Gallery;
class ResultActions;
class ResultView;
class Session;
class ThumbnailView;
class TimingPlot;
struct Artwork;

/// The project's results as a filmstrip, under the one that is chosen.
class ResultPanel : public QWidget {
  Q_OBJECT

 public:
  ResultPanel(Session& session, Document& document, ResultActions& actions);

  /// Shows a new result, which was made from `artwork`, and saves it in the gallery.
  void add(const GeneratedPicture& result, const reply::Stages& stages, const Artwork& artwork);

  ResultView* const view;
  QAction* const compare_action;
  QAction* const vary_action;
  QAction* const enlarge_action;
  QAction* const upscale_action;
  QAction* const previous_action;
  QAction* const next_action;
  QAction* const timing_action;

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void follow_document();
  void show_chosen();
  void step(int rows);
  void update_state();

  Gallery& gallery_;
  Document& document_;
  ResultActions& actions_;
  ThumbnailView* strip_;
  QLabel* caption_;
  TimingPlot* timing_;
  Fold* timing_fold_;
  /// The shown result's id; 0 if the gallery does not list it.
  qint64 shown_id_ = 0;
  /// Counts the results that were shown, so that a slow save does not select an older one.
  int latest_ = 0;
};

}  // namespace overpaint
