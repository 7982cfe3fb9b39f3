#include "pages/training/training_page.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "pages/training/run_view.h"
#include "state/queue/queue_runner.h"
#include "state/session.h"
#include "widgets/banner.h"
#include "widgets/fields/form.h"
#include "widgets/job_buttons.h"
#include "widgets/parts.h"

namespace overpaint {

TrainingPage::TrainingPage(Session& session)
    : session_(session),
      buttons_(new JobButtons(session.queue, "training")),
      view_(new RunView),
      errors_(new Banner(Banner::Tone::Error, "train_errors")),
      status_(muted_paragraph("train_status")) {
  QLayout* left = column_of({{make_form(), 1}, buttons_});
  QLayout* right = column_of({{view_, 1}, errors_, status_});
  install_layout(this, row_of({left, Gap{10}, {right, 1}}), kPageMargins);

  refresh_.setSingleShot(true);
  refresh_.setInterval(200);
  connect(&refresh_, &QTimer::timeout, this, &TrainingPage::show_run);
  connect(buttons_, &JobButtons::start_pressed, this, &TrainingPage::start);
  connect(buttons_, &JobButtons::changed, this, &TrainingPage::update_state);
  connect(session.runner, &QueueRunner::progressed, this,
          [this](qint64 id, const Progress& progress) {
            if (buttons_->follows(id) && progress.stage != "train")
              status_->setText(text_of(progress.text()));
          });
  for (const QueuedJob& job : session.queue.jobs()) try {
      if (job.kind != jobs::kTrain.name || !job.is_open()) continue;
      buttons_->follow(job.id);
      const auto asked = std::get<TrainRequest>(session.queue.request_of(job.id));
      form_->set_values(settings_to_json(asked));
      run_.emplace(asked);
    } catch (const InputError& error) {
      errors_->say(error.what());
    }
  update_state();
}

QWidget* TrainingPage::make_form() {
  form_ = new Form("train_");
  form_->add_path("input", tr("Input"), tr("Pictures, or prepared pairs"), PathEditor::Folder);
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
  form_->add_path("vae", "VAE", tr("For pictures: v1, xl or a file"), PathEditor::Either,
                  PathEditor::OrName);
  form_->add_path("to-vae", tr("To VAE"), tr("For an interposer"), PathEditor::Either,
                  PathEditor::OrName);
  form_->add("scale", tr("Or scale"), tr("For an upscaler, such as 2"));
  form_->add("size", tr("Size"), tr("256x256, or 512x512 with a scale"));
  form_->add("name", tr("Name"), "");
  form_->add_path("output", tr("Output"), "", PathEditor::Folder);
  form_->add("train-steps", tr("Steps"), "");
  const Json usual = usual_training();
  for (const auto& [setting, label] : {std::pair("batch", tr("Batch")),
                                       {"optimiser", tr("Optimiser")},
                                       {"loss", tr("Loss")},
                                       {"learning-rate", tr("Learning rate")},
                                       {"lr-schedule", tr("LR schedule")},
                                       {"dropout", tr("Dropout")},
                                       {"seed", tr("Seed")},
                                       {"log-every", tr("Log every")},
                                       {"save-every", tr("Save every")}})
    form_->add(setting, label, title_of_choice(text_of(bare_text(usual[setting]))));
  QScrollArea* scroller = scroll_area(form_);
  scroller->setFixedWidth(fontMetrics().averageCharWidth() * 72);
  return scroller;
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
  auto asked = settings_from_json<TrainRequest>(form_->values());
  asked.resume = true;
  run_.emplace(asked);
  buttons_->follow(session_.runner->add(jobs::kTrain.name, text_of(asked.name.value()), asked));
} catch (const InputError& error) {
  errors_->say(error.what());
}

void TrainingPage::open(const QString& file) try {
  errors_->clear();
  const TrainingRun run{fs::path(file.toStdString())};
  TrainRequest settings = run.settings();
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
  const QueuedJob* job = buttons_->job();
  status_->setText(job ? job->summary() : "");
  if (run_ && !refresh_.isActive()) refresh_.start();
}

}  // namespace overpaint
