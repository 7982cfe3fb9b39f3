#include "pages/models/memory_plot.h"

#include "widgets/parts.h"
#include "widgets/plot.h"

namespace overpaint {
namespace {

constexpr double kSecondsShown = 120;

/// The last three layers are the rest of Overpaint's memory, other programs' memory and free
/// memory. Free memory has the background's colour.
QColor colour_of(qsizetype layer, qsizetype layers) {
  static const QList<QRgb> components{0x56b4e9, 0x2fb58f, 0xe69f00, 0xcc79a7,
                                      0xf0e442, 0xd55e00, 0x9b8cff};
  static const QList<QRgb> last{0x80838c, 0x3574d4};
  return layers - layer - 1 <= last.size() ? last[layers - layer - 2]
                                           : components[layer % components.size()];
}

}  // namespace

MemoryPlot::MemoryPlot(const QString& name)
    : title_(muted_paragraph(name + "_title")), plot_(new Plot) {
  setObjectName(name);
  clock_.start();
  title_->setWordWrap(false);
  plot_->setAutoAddPlottableToLegend(false);
  plot_->yAxis->setLabel("GB");
  plot_->xAxis->setLabel(tr("Seconds"));
  plot_->xAxis->setRange(-kSecondsShown, 0);
  plot_->legend->setIconSize(14, 10);
  plot_->legend->setRowSpacing(0);
  plot_->legend->setVisible(true);
  auto* side = new QCPLayoutGrid;
  plot_->plotLayout()->addElement(0, 1, side);
  plot_->plotLayout()->setColumnStretchFactor(1, 0.001);
  side->addElement(0, 0, plot_->legend);
  side->addElement(1, 0, new QCPLayoutElement);
  side->setRowStretchFactor(0, 0.001);

  install_layout(this, column_of({title_, {plot_, 1}}));
}

void MemoryPlot::add_sample(const QString& title, QList<Layer> components, int64_t ours,
                            int64_t free, int64_t total) {
  int64_t rest = ours;
  for (const Layer& component : components) rest -= component.bytes;
  components.append({{tr("Rest of Overpaint"), std::max<int64_t>(rest, 0)},
                     {tr("Other programs"), std::max<int64_t>(total - free - ours, 0)},
                     {tr("Free"), free}});
  const double now = static_cast<double>(clock_.elapsed()) / 1000;
  samples_.emplace_back(now, components);
  while (samples_.front().first < now - kSecondsShown) samples_.pop_front();
  title_->setText(tr("%1: %2 free of %3").arg(title, size_text(free), size_text(total)));
  plot_->yAxis->setRange(0, static_cast<double>(total) / 1e9);
  if (isVisible()) draw();
}

void MemoryPlot::showEvent(QShowEvent*) { draw(); }

void MemoryPlot::draw() {
  plot_->clearGraphs();
  const QList<Layer> latest = layers();
  // Each layer is filled down to zero, so the highest is drawn first.
  for (qsizetype top = latest.size(); top-- > 0;) {
    QCPGraph* graph = plot_->addGraph();
    graph->setPen(Qt::NoPen);
    graph->setBrush(top + 1 == latest.size() ? palette().alternateBase().color()
                                             : colour_of(top, latest.size()));
    graph->setName(latest[top].name + "  " + size_text(latest[top].bytes));
    if (latest[top].bytes > 0) graph->addToLegend();
    for (const auto& [time, sample] : samples_) {
      int64_t bytes = 0;
      for (const Layer& layer : sample) {
        // A component that has been removed counts as part of the rest of Overpaint.
        const qsizetype place =
            std::ranges::find(latest, layer.name, &Layer::name) - latest.begin();
        if ((place < latest.size() ? place : latest.size() - 3) <= top) bytes += layer.bytes;
      }
      graph->addData(time - samples_.back().first, static_cast<double>(bytes) / 1e9);
    }
  }
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

}  // namespace overpaint
