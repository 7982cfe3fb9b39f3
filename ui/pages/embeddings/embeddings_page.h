#pragma once

#include <QElapsedTimer>
#include <QWidget>

#include "base/json.h"
#include "protocol/replies.h"
#include "settings/job_requests.h"

class QLabel;
class QPlainTextEdit;
class QPushButton;

namespace overpaint {

class CaptionTable;
class Form;
class JobButtons;
class JobReport;
class Plot;
class Session;

/// Sets up an embedding job, shows what its input holds, and follows it through the queue.
class EmbeddingsPage : public QWidget {
  Q_OBJECT

 public:
  explicit EmbeddingsPage(Session& session);

 private:
  QWidget* make_steps();
  Form* add_form();
  QWidget* make_caption_step();
  QWidget* make_output_step();
  QWidget* make_run_step();
  void load_sample();
  Json values() const;
  void set_values(const Json& values);
  /// Throws InputError.
  EmbedRequest request() const;
  void check();
  void start();
  /// Adds to the text over the Start button.
  void add_remark(const QString& sentence);
  void show_report(const reply::Embedding& report);
  void plot(const Progress& progress);
  void update_state();

  Session& session_;
  QList<Form*> forms_;
  JobButtons* buttons_;
  JobReport* report_;
  QLabel* counts_;
  QLabel* work_;
  QLabel* status_;
  CaptionTable* preview_;
  QPlainTextEdit* problems_;
  Plot* plot_;
  QPushButton* check_;
  QElapsedTimer clock_;
  /// The last point's seconds and captions.
  std::optional<std::pair<double, int64_t>> last_;
};

}  // namespace overpaint
