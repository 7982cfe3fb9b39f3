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
      timing_(new TimingPlot),
      timing_fold_(new Fold("timing_fold", tr("Timing"), timing_, session.preferences)) {
  strip_->setFixedHeight(72 + style()->pixelMetric(QStyle::PM_ScrollBarExtent));
  strip_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  strip_->set_hint(tr("This project's results line up here."));
  QBoxLayout* header =
      tool_row({actions.reuse, actions.edit, compare_action, vary_action, enlarge_action, nullptr,
                actions.restore, actions.star, actions.export_with_settings});
  header->insertWidget(0, heading(tr("Result")), 1);
  install_layout(this, column_of({header, {view, 1}, caption_, strip_, timing_fold_}));

  connect(&document, &Document::changed, this, &ResultPanel::follow_document);
  connect(&gallery_, &Gallery::removed, this,
          [this] { document_.set_results(strip_->results->ids()); });
  connect(&gallery_, &Gallery::changed, this, &ResultPanel::update_state);
  connect(strip_, &ThumbnailView::chosen, this, &ResultPanel::show_chosen);
  connect(view, &ResultView::shown, this, &ResultPanel::update_state);
  update_state();
}

void ResultPanel::add(const GeneratedPicture& result, const reply::Stages& stages,
                      const Artwork& artwork) {
  double seconds = 0;
  for (const auto& [name, stage] : stages) seconds += stage.seconds;
  timing_fold_->set_remark(tr("%L1 s").arg(seconds, 0, 'f', 1));
  timing_->show_stages(stages);
  // The strip reports its selection late, and an earlier result's must not replace this one.
  QCoreApplication::sendPostedEvents(strip_, QEvent::MetaCall);
  shown_id_ = 0;
  view->show_result(result);
  gallery_.save_result(result, [this, artwork, number = ++latest_](qint64 id) {
    if (id == 0) return;
    document_.mark_strokes_saved(artwork);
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

void ResultPanel::showEvent(QShowEvent*) { update_state(); }

void ResultPanel::follow_document() {
  const QList<qint64>& ids = document_.context().results;
  // Qt 6.4's == passes the null pointer of an empty list to memcmp.
  if (std::ranges::equal(ids, strip_->results->ids())) return;
  strip_->results->set_ids(ids);
  strip_->select(ids.value(ids.size() - 1));
}

void ResultPanel::show_chosen() {
  if (std::exchange(shown_id_, strip_->current_id()) == strip_->current_id()) return;
  ++latest_;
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
