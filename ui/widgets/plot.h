#pragma once

// QCustomPlot's header is written with Qt's keywords, which this project switches off.
#define QCUSTOMPLOT_USE_LIBRARY
#define signals Q_SIGNALS
#define foreach Q_FOREACH
#include <qcustomplot.h>
#undef signals
#undef foreach

namespace overpaint {

/// A plot in the theme's colours.
class Plot : public QCustomPlot {
 public:
  Plot() {
    setMinimumHeight(130);
    legend->setBrush(Qt::NoBrush);
    legend->setBorderPen(Qt::NoPen);
    apply_colours();
  }

  /// Sets the text that is shown in place of the axes while there is no data.
  void set_hint(const QString& hint) { hint_ = hint; }

 protected:
  void paintEvent(QPaintEvent* event) override {
    for (int index = 0; index < plottableCount(); ++index) {
      if (plottable(index)->interface1D()->dataCount() > 0) return QCustomPlot::paintEvent(event);
    }
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    painter.setPen(palette().placeholderText().color());
    painter.drawText(rect().marginsRemoved({24, 0, 24, 0}), Qt::AlignCenter | Qt::TextWordWrap,
                     hint_);
  }

  void changeEvent(QEvent* event) override {
    if (event->type() == QEvent::PaletteChange) apply_colours();
  }

 private:
  void apply_colours() {
    const QColor ink = palette().placeholderText().color();
    setBackground(palette().base());
    for (QCPAxis* axis : {xAxis, yAxis, yAxis2}) {
      axis->setBasePen(ink);
      axis->setTickPen(ink);
      axis->setSubTicks(false);
      axis->setTickLabelColor(ink);
      axis->setLabelColor(ink);
      axis->grid()->setVisible(false);
    }
    legend->setTextColor(palette().text().color());
    replot(rpQueuedReplot);
  }

  QString hint_;
};

}  // namespace overpaint
