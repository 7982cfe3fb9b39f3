#pragma once

#include <QTimer>
#include <QWidget>

#include "batch/training_run.h"

class QLabel;

namespace overpaint {

class Banner;
class Form;
class JobButtons;
class RunView;
class Session;

/// Sets up the training of a latent adapter, follows it through the queue, and opens earlier runs.
class TrainingPage : public QWidget {
  Q_OBJECT
 public:
  explicit TrainingPage(Session& session);

 private:
  QWidget* make_form();
  void load_sample();
  void set_values(const Json& values);
  void start();
  void open(const QString& file);
  void show_run();
  void update_state();

  Session& session_;
  Form* form_ = nullptr;
  /// The settings that are folded away.
  Form* tuning_ = nullptr;
  JobButtons* buttons_;
  RunView* view_;
  Banner* errors_;
  QLabel* status_;
  std::optional<TrainingRun> run_;
  QTimer refresh_;
};

}  // namespace overpaint
