#include "pages/paint/timing_plot.h"

#include "widgets/parts.h"
#include "widgets/plot.h"

namespace overpaint {

TimingPlot::TimingPlot() : plot_(new Plot), bars_(new QCPBars(plot_->yAxis, plot_->xAxis)) {
  setObjectName("timing");
  setToolTip(tr("Each stage's time, and the most memory in use during it"));
  setFixedHeight(fontMetrics().lineSpacing() * 9);
  bars_->setPen(Qt::NoPen);
  bars_->setBrush(QColor(0x3574d4));
  bars_->setWidth(0.6);
  plot_->yAxis2->setVisible(true);
  for (QCPAxis* axis : {plot_->yAxis, plot_->yAxis2}) {
    axis->setRange(-0.6, 4.6);
    axis->setRangeReversed(true);
    axis->setTickLength(0);
  }
  install_layout(this, column_of({plot_}));
  show_stages({});
}

void TimingPlot::show_stages(const reply::Stages& stages) {
  const auto names = QSharedPointer<QCPAxisTickerText>::create();
  const auto figures = QSharedPointer<QCPAxisTickerText>::create();
  QStringList description;
  double longest = 0.1;
  bars_->data()->clear();
  for (const auto& [stage, title] : {std::pair("load", tr("Load")),
                                     {"text", tr("Prompt")},
                                     {"encode", tr("Encode")},
                                     {"denoise", tr("Denoise")},
                                     {"decode", tr("Decode")}}) {
    const auto row = static_cast<double>(names->ticks().size());
    names->addTick(row, title);
    if (!stages.contains(stage)) continue;
    const auto& [seconds, host, gpu] = stages.at(stage);
    QString text = tr("%L1 s, %2").arg(seconds, 0, 'f', 2).arg(size_text(host.peak));
    if (gpu.peak > 0) text += tr(", GPU %1").arg(size_text(gpu.peak));
    figures->addTick(row, text);
    bars_->addData(row, seconds);
    description.append(title + ": " + text);
    longest = std::max(longest, seconds);
  }
  setAccessibleDescription(description.join('\n'));
  plot_->yAxis->setTicker(names);
  plot_->yAxis2->setTicker(figures);
  plot_->xAxis->setRange(0, longest * 1.05);
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

}  // namespace overpaint
