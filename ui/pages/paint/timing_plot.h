#pragma once

#include <QWidget>

#include "protocol/replies.h"

class QCPBars;
class QCustomPlot;

namespace overpaint {

/// The last job's stages, each with its time and its peak of memory.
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
