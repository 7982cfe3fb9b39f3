#include "training/training_page.h"

#include <QScrollArea>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "engine/session.h"
#include "fields/form.h"
#include "fields/path_editor.h"
#include "queue/queue_runner.h"
#include "training/run_view.h"
#include "widgets/banner.h"
#include "widgets/labels.h"
#include "widgets/parts.h"

namespace overpaint {

TrainingPage::TrainingPage(Session& session)
    : session_(session),
      view_(new RunView),
      errors_(new Banner(Banner::Tone::Error, "train_errors")),
      status_(aside("train_status")) {
  auto* left = new QVBoxLayout;
  left->addWidget(make_form(), 1);
  left->addLayout(make_buttons());
  auto* right = new QVBoxLayout;
  right->addWidget(view_, 1);
  right->addWidget(errors_);
  right->addWidget(status_);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(14, 10, 14, 12);
  layout->addLayout(left);
  layout->addSpacing(10);
  layout->addLayout(right, 1);

  refresh_.setSingleShot(true);
  refresh_.setInterval(200);
  connect(&refresh_, &QTimer::timeout, this, &TrainingPage::show_run);
  connect(&session.queue, &Queue::changed, this, &TrainingPage::update_state);
  connect(session.runner, &QueueRunner::progressed, this,
          [this](qint64 id, const Progress& progress) {
            if (id == job_ && progress.stage != "train") status_->setText(text_of(progress.text()));
          });
  for (const QueuedJob& job : session.queue.jobs()) try {
      if (job.kind != "train" || !job.is_open()) continue;
      const Request asked = session.queue.request_of(job_ = job.id);
      form_->set_values(settings_to_json(asked));
      run_.emplace(asked);
    } catch (const InputError& error) {
      errors_->say(error.what());
    }
  update_state();
}

QWidget* TrainingPage::make_form() {
  form_ = new Form("train_");
  const auto add_path = [this](const char* setting, const QString& label, const QString& unset,
                               auto... kind) {
    form_->add(setting, label, new PathEditor(find_setting(setting), unset, kind...));
  };
  add_path("input", tr("Input"), tr("Pictures, or prepared pairs"), PathEditor::Folder);
  form_->rows->addRow(
      "", row_of({button("train_sample", tr("Try a sample"),
                         tr("A small upscaler for the built-in model"), [this] { load_sample(); }),
                  button("open_run", tr("Open a run…"),
                         tr("Show an earlier run, from its .csv or .json"),
                         [this] {
                           choose_path(this, tr("Open a run"), QFileDialog::ExistingFile,
                                       [this](const QString& file) { open(file); });
                         }),
                  nullptr}));
  add_path("vae", "VAE", tr("For pictures: v1, xl or a file"), PathEditor::Either,
           PathEditor::OrName);
  add_path("to-vae", tr("To VAE"), tr("For an interposer"), PathEditor::Either, PathEditor::OrName);
  form_->add("scale", tr("Or scale"), tr("For an upscaler, such as 2"));
  form_->add("size", tr("Size"), tr("256x256, or 512x512 with a scale"));
  form_->add("name", tr("Name"), "");
  add_path("output", tr("Output"), "", PathEditor::Folder);
  form_->add("train-steps", tr("Steps"), "");
  form_->add("batch", tr("Batch"), "8");
  form_->add("optimiser", tr("Optimiser"), "AdamW");
  form_->add("loss", tr("Loss"), "L1");
  form_->add("learning-rate", tr("Learning rate"), "0.0005");
  form_->add("lr-schedule", tr("Its schedule"), tr("Cosine"));
  form_->add("dropout", tr("Dropout"), "0.1");
  form_->add("seed", tr("Seed"), "0");
  form_->add("log-every", tr("Log every"), "500");
  form_->add("save-every", tr("Save every"), "5000");
  auto* scroller = new QScrollArea;
  scroller->setWidget(form_);
  scroller->setWidgetResizable(true);
  scroller->setFrameShape(QFrame::NoFrame);
  scroller->setFixedWidth(fontMetrics().averageCharWidth() * 72);
  return scroller;
}

QLayout* TrainingPage::make_buttons() {
  Queue& queue = session_.queue;
  start_ = button("start_training", tr("Start"),
                  tr("Add the run to the queue; one of this name goes on from its last checkpoint"),
                  [this] { start(); });
  start_->setProperty("primary", true);
  pause_ = button("pause_training", tr("Pause"), tr("Save a checkpoint and stop, or go on from it"),
                  [this, &queue] { queue.toggle_pause(job_); });
  cancel_ = button("cancel_training", tr("Cancel"), tr("End the job; its checkpoints stay"),
                   [this, &queue] { queue.cancel(job_); });
  return row_of({start_, pause_, cancel_});
}

void TrainingPage::load_sample() {
  form_->set_values({{"input", (resource_folder() / "presets/samples").string()},
                     {"vae", kStarterModel},
                     {"scale", 2},
                     {"size", "128x128"},
                     {"name", "sample"},
                     {"output", (session_.gallery.folder() / "adapters").string()},
                     {"train-steps", 100},
                     {"batch", 1},
                     {"log-every", 5},
                     {"save-every", 50}});
}

void TrainingPage::start() try {
  errors_->clear();
  Request asked = settings_from_json(form_->values());
  asked.resume = true;
  run_.emplace(asked);
  job_ = session_.runner->add("train", text_of(asked.name.value()), asked);
  update_state();
} catch (const InputError& error) {
  errors_->say(error.what());
}

void TrainingPage::open(const QString& file) try {
  errors_->clear();
  const TrainingRun run{fs::path(file.toStdString())};
  Request settings = run.settings();
  settings.output = run.folder();
  form_->set_values(settings_to_json(settings));
  run_ = run;
  show_run();
} catch (const InputError& error) {
  errors_->say(error.what());
}

void TrainingPage::show_run() try {
  if (run_) view_->show_run(*run_);
} catch (const InputError& error) {
  errors_->say(error.what());
}

void TrainingPage::update_state() {
  const QueuedJob* job = session_.queue.find(job_);
  const bool is_open = job && job->is_open();
  start_->setEnabled(!is_open);
  pause_->setEnabled(is_open);
  pause_->setText(is_open && job->state == JobState::Paused ? tr("Resume") : tr("Pause"));
  cancel_->setEnabled(is_open);
  status_->setText(job ? job->summary() : "");
  if (run_ && !refresh_.isActive()) refresh_.start();
}

}  // namespace overpaint
