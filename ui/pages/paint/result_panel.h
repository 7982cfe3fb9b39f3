#pragma once

#include <QWidget>

#include "protocol/replies.h"
#include "state/generator.h"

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

/// The project's results as a filmstrip, under the one that is chosen.
class ResultPanel : public QWidget {
  Q_OBJECT

 public:
  ResultPanel(Session& session, Document& document, ResultActions& actions);

  /// Shows a new result, and saves it in the gallery. One of live mode waits for `keep`.
  void add(const GeneratedPicture& result, const reply::Stages& stages,
           const Generator::Origin& origin);
  /// Saves the shown result, if it is one of live mode that is not saved yet.
  void keep();
  /// Where the shown result was made on the canvas; unset if that is not known.
  const std::optional<Placement>& placement() const { return placement_; }
  /// Such as "2 of 5".
  QString position() const;
  /// Without its view, the panel is a narrow column.
  void set_view_shown(bool is_shown);
  /// Adds buttons under the view, which are hidden with it.
  void add_view_actions(const QList<QAction*>& actions);

  ResultView* const view;
  QAction* const compare_action;
  QAction* const vary_action;
  QAction* const enlarge_action;
  QAction* const upscale_action;
  QAction* const previous_action;
  QAction* const next_action;
  QAction* const timing_action;
  QAction* const keep_action;

 Q_SIGNALS:
  /// The view shows a new result, or one that the user chose.
  void presented();
  /// The shown result is gone, or another project has been opened.
  void withdrawn();
  void view_shown(bool is_shown);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void follow_document();
  void save(const GeneratedPicture& result, const Generator::Origin& origin);
  void show_chosen();
  void step(int rows);
  void update_state();

  Gallery& gallery_;
  Document& document_;
  ResultActions& actions_;
  ThumbnailView* strip_;
  QLabel* caption_;
  QWidget* view_actions_;
  TimingPlot* timing_;
  Fold* timing_fold_;
  /// The shown result's id; 0 if the gallery does not list it.
  qint64 shown_id_ = 0;
  /// Counts the results that were shown, so that a slow save does not select an older one.
  int latest_ = 0;
  /// False while the strip selects a result by itself, which the user has not asked to see.
  bool is_presenting_ = false;
  qint64 automatic_id_ = 0;
  std::optional<Placement> placement_;
  /// The shown result, while it is one of live mode that is not saved.
  std::optional<std::pair<GeneratedPicture, Generator::Origin>> draft_;
  /// Those of the results that were made since the studio started, by their ids.
  QHash<qint64, Placement> placements_;
};

}  // namespace overpaint
