#include "pages/graphs/tuning_panel.h"

#include <QToolTip>

#include "base/errors.h"
#include "state/session.h"
#include "widgets/job_report.h"
#include "widgets/parts.h"
#include "widgets/plot.h"

namespace overpaint {

TuningPanel::TuningPanel(Session& session, JobReport& report, std::function<CompileRequest()> shape)
    : session_(session),
      report_(report),
      shape_(std::move(shape)),
      verdict_(muted_paragraph("tuning_verdict")),
      plot_(make_widget<Plot>("tuning_plot")),
      before_(new QCPBars(plot_->xAxis, plot_->yAxis)),
      after_(new QCPBars(plot_->xAxis, plot_->yAxis)) {
  verdict_->setText(
      tr("Tuning times several kernels for each op on this device, and remembers the fastest. It "
         "takes minutes, and is needed once."));
  plot_->legend->setVisible(true);
  plot_->xAxis->setLabel(tr("Ops, the slowest first"));
  plot_->yAxis->setLabel(tr("Milliseconds"));
  for (const auto& [bars, name, colour] :
       {std::tuple(before_, tr("Before"), QColor(0x9aa0a8)), {after_, tr("After"), 0x3574d4}}) {
    bars->setName(name);
    bars->setPen(Qt::NoPen);
    bars->setBrush(colour);
    bars->setWidth(0.4);
  }
  connect(plot_, &QCustomPlot::mouseMove, this, [this](const QMouseEvent* event) {
    const int place = qRound(plot_->xAxis->pixelToCoord(event->position().x()));
    QToolTip::showText(event->globalPosition().toPoint(), names_.value(place - 1), plot_);
  });

  QPushButton* start =
      button("tune", tr("Tune"), tr("Time every kernel for the shape above, and keep the fastest"),
             [this] { tune(); });
  install_layout(this, column_of({heading(tr("Tune for this device")),
                                  verdict_,
                                  row_of({start, nullptr}),
                                  {plot_, 1},
                                  nullptr}));
  plot_->hide();
}

void TuningPanel::tune() try {
  report_.follow(session_.engine.submit(jobs::kTune, convert_request<TuneRequest>(shape_()), this,
                                        std::bind_front(&TuningPanel::show_dispatches, this)));
} catch (const InputError& error) {
  report_.errors->say(error.what());
}

void TuningPanel::show_dispatches(const reply::Tuning& tuning) {
  auto sorted = tuning.dispatches;
  std::ranges::sort(sorted, std::greater(),
                    [](const auto& dispatch) { return dispatch.count * dispatch.seconds_before; });
  before_->data()->clear();
  after_->data()->clear();
  names_.clear();
  double all_before = 0;
  double all_after = 0;
  for (const auto& dispatch : sorted) {
    names_.append(text_of(dispatch.name + ": " + dispatch.kernel));
    const auto place = static_cast<double>(names_.size());
    const double before = 1000 * dispatch.seconds_before * dispatch.count;
    const double after = 1000 * dispatch.seconds_after * dispatch.count;
    before_->addData(place - 0.2, before);
    after_->addData(place + 0.2, after);
    all_before += before;
    all_after += after;
  }
  verdict_->setText(tr("%1 ops take %L2 ms instead of %L3 ms.")
                        .arg(names_.size())
                        .arg(all_after, 0, 'f', 1)
                        .arg(all_before, 0, 'f', 1));
  plot_->show();
  plot_->rescaleAxes();
  plot_->yAxis->setRange(0, plot_->yAxis->range().upper * 1.05);
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

}  // namespace overpaint
