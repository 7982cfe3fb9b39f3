#pragma once

#include <QElapsedTimer>
#include <QWidget>

#include "protocol/replies.h"
#include "settings/job_requests.h"

class QCustomPlot;
class QLabel;
class QPlainTextEdit;
class QPushButton;
class QTreeWidget;

namespace overpaint {

class Form;
class JobButtons;
class JobReport;
class Session;

/// Sets up an embedding job, shows what its input holds, and follows it through the queue.
class EmbeddingsPage : public QWidget {
  Q_OBJECT

 public:
  explicit EmbeddingsPage(Session& session);

 private:
  QWidget* make_form();
  /// Throws InputError.
  EmbedRequest request() const;
  void check();
  void start();
  void show_report(const reply::Embedding& report);
  void plot(const Progress& progress);
  void update_state();

  Session& session_;
  Form* form_ = nullptr;
  JobButtons* buttons_;
  JobReport* report_;
  QLabel* counts_;
  QLabel* status_;
  QTreeWidget* preview_;
  QPlainTextEdit* problems_;
  QCustomPlot* plot_;
  QPushButton* check_;
  QElapsedTimer clock_;
  /// The last point's seconds and captions.
  std::optional<std::pair<double, int64_t>> last_;
};

}  // namespace overpaint
