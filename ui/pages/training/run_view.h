#pragma once

#include <QWidget>

#include "batch/training_run.h"

class QLabel;

namespace overpaint {

class PictureView;
class Plot;

/// A run's curves, and its latest preview beside the target.
class RunView : public QWidget {
  Q_OBJECT
 public:
  RunView();

  /// Reads what the run has written so far. Throws InputError.
  void show_run(const TrainingRun& run);

 private:
  void plot(const std::vector<TrainingRun::Row>& rows);

  Plot* plot_;
  PictureView* prediction_;
  PictureView* target_;
  QLabel* prediction_title_;
  /// File stamps of the log and the preview that are shown.
  std::string log_stamp_;
  std::string preview_stamp_;
};

}  // namespace overpaint
