#include "pages/training/run_view.h"

#include <QGridLayout>

#include "widgets/parts.h"
#include "widgets/picture_view.h"
#include "widgets/plot.h"

namespace overpaint {

RunView::RunView()
    : plot_(make_widget<Plot>("train_plot")),
      prediction_(new PictureView(
          "train_prediction",
          tr("What the adapter makes of a test picture appears here, at each checkpoint."))),
      target_(new PictureView("train_target",
                              tr("The test picture appears here. Training never sees it."))),
      prediction_title_(heading(tr("Prediction"))) {
  plot_->set_hint(
      tr("The loss is plotted here once a run has started. Press Try a sample and then Start to "
         "see one."));
  plot_->legend->setVisible(true);
  plot_->xAxis->setLabel(tr("Step"));
  plot_->yAxis->setLabel(tr("Loss"));
  plot_->yAxis2->setLabel(tr("Learning rate"));
  plot_->yAxis2->setVisible(true);
  for (const auto& [name, colour, axis] :
       {std::tuple(tr("Training"), QColor(0x3574d4), plot_->yAxis),
        {tr("Held out"), 0xe0923a, plot_->yAxis},
        {tr("Learning rate"), 0x9aa0a8, plot_->yAxis2}}) {
    QCPGraph* graph = plot_->addGraph(plot_->xAxis, axis);
    graph->setName(name);
    graph->setPen({colour, 2, axis == plot_->yAxis ? Qt::SolidLine : Qt::DotLine});
  }
  auto* layout = new QGridLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(plot_, 0, 0, 1, 2);
  layout->addWidget(prediction_title_, 1, 0);
  layout->addWidget(heading(tr("Target")), 1, 1);
  layout->addWidget(prediction_, 2, 0);
  layout->addWidget(target_, 2, 1);
  for (const int row : {0, 2}) layout->setRowStretch(row, 1);
  for (const int column : {0, 1}) layout->setColumnStretch(column, 1);
}

void RunView::show_run(const TrainingRun& run) {
  const auto changed = [](std::string& known, const std::string& stamp) {
    return std::exchange(known, stamp) != stamp;
  };
  if (changed(log_stamp_, str(run.log(), file_stamp(run.log())))) plot(run.read_log());

  std::vector<int64_t> steps = run.saved_steps();
  while (!steps.empty() && !fs::exists(run.checkpoint(steps.back(), ".png"))) steps.pop_back();
  const fs::path preview = steps.empty() ? fs::path() : run.checkpoint(steps.back(), ".png");
  if (!changed(preview_stamp_, str(preview, file_stamp(run.target())))) return;
  prediction_title_->setText(steps.empty() ? tr("Prediction")
                                           : tr("Prediction at step %L1").arg(steps.back()));
  prediction_->set_picture(steps.empty() ? QImage() : QImage(text_of(preview.string())));
  target_->set_picture(QImage(text_of(run.target().string())));
}

void RunView::plot(const std::vector<TrainingRun::Row>& rows) {
  using Row = TrainingRun::Row;
  for (int index = 0; const auto column : {&Row::loss, &Row::held_out_loss, &Row::learning_rate}) {
    QCPGraph* graph = plot_->graph(index++);
    graph->data()->clear();
    for (const Row& row : rows) graph->addData(static_cast<double>(row.step), row.*column);
  }
  plot_->rescaleAxes();
  plot_->xAxis->setRangeLower(0);
  if (!rows.empty()) {
    for (QCPAxis* axis : {plot_->yAxis, plot_->yAxis2})
      axis->setRange(0, axis->range().upper * 1.05);
  }
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

}  // namespace overpaint
