#include "pages/paint/result_panel.h"

#include <QCoreApplication>

#include "pages/paint/timing_plot.h"
#include "state/document/document.h"
#include "state/session.h"
#include "widgets/actions.h"
#include "widgets/canvas/result_view.h"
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
      gallery_(session.gallery),
      document_(document),
      actions_(actions),
      strip_(new ThumbnailView("filmstrip", session.gallery, 72)),
      caption_(caption("result_caption")),
      view_actions_(install_layout(new QWidget, new QHBoxLayout)),
      timing_(new TimingPlot),
      timing_fold_(new Fold("timing_fold", tr("Timing"), timing_, session.preferences)) {
  strip_->setFixedHeight(72 + style()->pixelMetric(QStyle::PM_ScrollBarExtent));
  strip_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  strip_->set_hint(tr("This project's results line up here."));
  QBoxLayout* header =
      tool_row({actions.reuse, actions.edit, compare_action, vary_action, enlarge_action, nullptr,
                actions.restore, actions.star, actions.export_with_settings});
  header->insertWidget(0, heading(tr("Result")), 1);
  install_layout(
      this,
      column_of({header, {view, 1}, strip_, row_of({{caption_, 1}, view_actions_}), timing_fold_}));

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
                      const Artwork& artwork, const std::optional<Placement>& placement) {
  double seconds = 0;
  for (const auto& [name, stage] : stages) seconds += stage.seconds;
  timing_fold_->set_remark(tr("%L1 s").arg(seconds, 0, 'f', 1));
  timing_->show_stages(stages);
  // The strip reports its selection late, and an earlier result's must not replace this one.
  QCoreApplication::sendPostedEvents(strip_, QEvent::MetaCall);
  shown_id_ = 0;
  is_presenting_ = true;
  placement_ = placement;
  view->show_result(result);
  gallery_.save_result(result, [this, artwork, placement, number = ++latest_](qint64 id) {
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
  strip_->results->set_ids(ids);
  automatic_id_ = ids.value(ids.size() - 1);
  strip_->select(automatic_id_);
}

void ResultPanel::show_chosen() {
  const bool is_automatic = std::exchange(automatic_id_, 0) == strip_->current_id();
  if (std::exchange(shown_id_, strip_->current_id()) == strip_->current_id()) return;
  ++latest_;
  is_presenting_ = !is_automatic;
  placement_ =
      placements_.contains(shown_id_) ? std::optional(placements_[shown_id_]) : std::nullopt;
  view->show_entry(gallery_.find(shown_id_));
}

void ResultPanel::step(int rows) {
  if (const qint64 id = strip_->results->ids().value(strip_->currentIndex().row() + rows))
    strip_->select(id);
}

void ResultPanel::update_state() {
  const std::optional<GeneratedPicture>& result = view->result();
  for (QAction* action :
       {vary_action, enlarge_action, upscale_action, previous_action, next_action})
    action->setEnabled(result.has_value());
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
