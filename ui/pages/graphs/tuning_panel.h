#pragma once

#include <QWidget>
#include <functional>

#include "protocol/replies.h"
#include "settings/request.h"

class QCPBars;
class QLabel;

namespace overpaint {

class JobReport;
class Plot;
class Session;

/// Tunes the current model, and plots each dispatch's time before and after.
class TuningPanel : public QWidget {
  Q_OBJECT
 public:
  /// `shape` gives the model's settings with the shape to tune for, or throws InputError.
  TuningPanel(Session& session, JobReport& report, std::function<CompileRequest()> shape);

 private:
  void tune();
  void show_dispatches(const reply::Tuning& tuning);

  Session& session_;
  JobReport& report_;
  std::function<CompileRequest()> shape_;
  QLabel* verdict_;
  Plot* plot_;
  QCPBars* before_;
  QCPBars* after_;
  QStringList names_;
};

}  // namespace overpaint
