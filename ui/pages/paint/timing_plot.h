#pragma once

#include <QWidget>

#include "protocol/replies.h"

class QCPBars;
class QCustomPlot;

namespace overpaint {

/// Plots the time and peak memory of each stage of the last job.
class TimingPlot : public QWidget {
  Q_OBJECT

 public:
  TimingPlot();

  void show_stages(const reply::Stages& stages);

 private:
  QCustomPlot* plot_;
  QCPBars* bars_;
};

}  // namespace overpaint
