#include "pages/paint/result_panel.h"

#include <QCoreApplication>

#include "pages/paint/timing_plot.h"
#include "state/document/document.h"
#include "state/session.h"
#include "widgets/actions.h"
#include "widgets/canvas/result_view.h"
#include "widgets/empty_state.h"
#include "widgets/fold.h"
#include "widgets/parts.h"
#include "widgets/result_actions.h"
#include "widgets/thumbnail_view.h"

namespace overpaint {

ResultPanel::ResultPanel(Session& session, Document& document, ResultActions& actions)
    : view(new ResultView("result", tr("Press Generate, and the result appears here."))),
      compare_action(checkable(make_action(this, "compare", tr("&Compare with its input"),
                                           {"Ctrl+B"}, tr("Drag a wipe between before and after"),
                                           [this](bool on) { view->set_comparing(on); }))),
      vary_action(make_action(this, "vary", tr("Make &variations"), {"Ctrl+Shift+V"},
                              tr("Make four pictures that are like this one"))),
      enlarge_action(
          make_action(this, "enlarge", tr("En&large…"), {"Ctrl+Shift+L"},
                      tr("Enlarge this result with an upscaler, and paint detail into it"))),
      upscale_action(
          make_action(this, "upscale", tr("&Enlarge four times"), {"Ctrl+Shift+F"},
                      tr("Enlarge this result with the upscaling model that Settings names"))),
      previous_action(make_action(this, "previous", tr("&Previous"), {"Alt+Left"},
                                  tr("Show the result before"), [this] { step(-1); })),
      next_action(make_action(this, "next", tr("&Next"), {"Alt+Right"}, tr("Show the result after"),
                              [this] { step(1); })),
      timing_action(make_action(this, "show_timing", tr("&Timing"), {"Ctrl+T"},
                                tr("Show or hide the last job's time and memory"),
                                [this] { timing_fold_->header->toggle(); })),
      keep_action(make_action(this, "keep_result", tr("&Keep"), {"Ctrl+Shift+K"},
                              tr("Save this result of live mode in the gallery"),
                              [this] { keep(); })),
      gallery_(session.gallery),
      document_(document),
      actions_(actions),
      strip_(new ThumbnailView("filmstrip", session.gallery, ThumbnailView::Shape::Row, 72)),
      caption_(caption("result_caption")),
      view_actions_(install_layout(new QWidget, new QHBoxLayout)),
      timing_(new TimingPlot),
      timing_fold_(new Fold("timing_fold", tr("Timing"), timing_, session.preferences)) {
  strip_->setFixedHeight(72 + style()->pixelMetric(QStyle::PM_ScrollBarExtent));
  strip_->sharing->actions = view->sharing->actions = actions.menu();
  show_while_empty(strip_, tr("Press Generate, and its results appear here."));
  const QList<QAction*> buttons{actions.reuse,
                                actions.edit,
                                labelled(compare_action, tr("Compare")),
                                labelled(vary_action, tr("Vary")),
                                labelled(enlarge_action, tr("Enlarge")),
                                actions.restore,
                                actions.star,
                                actions.export_with_settings};

  install_layout(this, column_of({labelled_buttons(buttons, 4),
                                  {view, 1},
                                  strip_,
                                  row_of({{caption_, 1}, view_actions_}),
                                  timing_fold_}));

  // Whatever builds on a result of live mode also keeps it.
  for (QAction* action : {actions.reuse, actions.edit, actions.export_with_settings,
                          actions.export_pixels, vary_action, enlarge_action, upscale_action}) {
    connect(action, &QAction::triggered, this, [this] {
      if (actions_.is_for(view->result())) keep();
    });
  }
  connect(&document, &Document::changed, this, &ResultPanel::follow_document);
  connect(&gallery_, &Gallery::removed, this,
          [this] { document_.set_results(strip_->results->ids()); });
  connect(&gallery_, &Gallery::changed, this, &ResultPanel::update_state);
  connect(strip_, &ThumbnailView::chosen, this, &ResultPanel::show_chosen);
  // A click on the current thumbnail brings back a result that was discarded.
  connect(strip_, &QAbstractItemView::clicked, this, [this] {
    if (shown_id_ == strip_->current_id() && view->result() && !view->is_reading())
      Q_EMIT presented();
  });
  connect(view, &ResultView::shown, this, [this] {
    update_state();
    if (is_presenting_ && view->result()) return Q_EMIT presented();
    Q_EMIT withdrawn();
  });
  update_state();
}

void ResultPanel::add(const GeneratedPicture& result, const reply::Stages& stages,
                      const Generator::Origin& origin) {
  double seconds = 0;
  for (const auto& [name, stage] : stages) seconds += stage.seconds;
  timing_fold_->set_remark(tr("%L1 s").arg(seconds, 0, 'f', 1));
  timing_->show_stages(stages);
  // The strip reports its selection late, and an earlier result's must not replace this one.
  QCoreApplication::sendPostedEvents(strip_, QEvent::MetaCall);
  shown_id_ = 0;
  is_presenting_ = true;
  placement_ = origin.placement;
  view->show_result(result);
  draft_.reset();
  if (!origin.is_live) return save(result, origin);
  draft_.emplace(result, origin);
  ++latest_;
  strip_->select(0);
}

void ResultPanel::keep() {
  if (const auto draft = std::exchange(draft_, std::nullopt)) save(draft->first, draft->second);
  update_state();
}

void ResultPanel::save(const GeneratedPicture& result, const Generator::Origin& origin) {
  gallery_.save_result(result, [this, artwork = origin.artwork.value_or(Artwork()),
                                placement = origin.placement, number = ++latest_](qint64 id) {
    if (id == 0) return;
    if (placement) placements_[id] = *placement;
    // The gallery keeps the input as one picture, so it saves no layers.
    if (artwork.layers.size() == 1 && !artwork.box) document_.mark_strokes_saved(artwork);
    if (!document_.context().results.contains(id)) {
      strip_->results->insert(strip_->results->rowCount(), id);
      document_.set_results(strip_->results->ids());
    }
    if (number != latest_) return;
    shown_id_ = id;
    strip_->select(id);
    update_state();
  });
}

QString ResultPanel::position() const {
  if (draft_) return tr("Live");
  const QList<qint64>& ids = strip_->results->ids();
  const qsizetype index = ids.indexOf(shown_id_);
  return tr("%1 of %2").arg(index < 0 ? ids.size() : index + 1).arg(ids.size());
}

void ResultPanel::set_view_shown(bool is_shown) {
  if (view->isVisibleTo(this) == is_shown) return;
  view->setVisible(is_shown);
  view_actions_->setVisible(is_shown);
  Q_EMIT view_shown(is_shown);
}

void ResultPanel::add_view_actions(const QList<QAction*>& actions) {
  for (QAction* action : actions) view_actions_->layout()->addWidget(text_button(action));
}

void ResultPanel::showEvent(QShowEvent*) { update_state(); }

void ResultPanel::follow_document() {
  const QList<qint64>& ids = document_.context().results;
  // Qt 6.4's == passes the null pointer of an empty list to memcmp.
  if (std::ranges::equal(ids, strip_->results->ids())) return;
  strip_->results->set_results({ids});
  automatic_id_ = ids.value(ids.size() - 1);
  strip_->select(automatic_id_);
}

void ResultPanel::show_chosen() {
  const bool is_automatic = std::exchange(automatic_id_, 0) == strip_->current_id();
  if (std::exchange(shown_id_, strip_->current_id()) == strip_->current_id()) return;
  ++latest_;
  draft_.reset();
  is_presenting_ = !is_automatic;
  placement_ =
      placements_.contains(shown_id_) ? std::optional(placements_[shown_id_]) : std::nullopt;
  view->show_entry(gallery_.find(shown_id_));
}

void ResultPanel::step(int rows) {
  // A result of live mode stands after the last one of the strip.
  const int row = draft_ ? strip_->results->rowCount() : strip_->currentIndex().row();
  if (const qint64 id = strip_->results->ids().value(row + rows)) strip_->select(id);
}

void ResultPanel::update_state() {
  const std::optional<GeneratedPicture>& result = view->result();
  for (QAction* action :
       {vary_action, enlarge_action, upscale_action, previous_action, next_action})
    action->setEnabled(result.has_value());
  keep_action->setEnabled(draft_.has_value());
  compare_action->setEnabled(result && (result->request.image || result->request.references));
  const QSize size = view->pixels().size();
  caption_->setText(!result ? ""
                            : tr("%1 × %2, seed %3")
                                  .arg(size.width())
                                  .arg(size.height())
                                  .arg(result->request.seed.value_or(0)));
  if (isVisible()) actions_.set_result(result, shown_id_ == 0 ? QList<qint64>() : QList{shown_id_});
}

}  // namespace overpaint
