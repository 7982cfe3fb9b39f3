#include "pages/training/training_page.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "pages/training/run_view.h"
#include "state/queue/queue_runner.h"
#include "state/session.h"
#include "widgets/banner.h"
#include "widgets/fields/form.h"
#include "widgets/fold.h"
#include "widgets/job_buttons.h"
#include "widgets/notice_area.h"
#include "widgets/parts.h"

namespace overpaint {

TrainingPage::TrainingPage(Session& session)
    : session_(session),
      buttons_(new JobButtons(session.queue, "training")),
      view_(new RunView),
      errors_(new Banner(Banner::Tone::Error, "train_errors")),
      status_(muted_paragraph("train_status")) {
  QLayout* left = column_of({{make_form(), 1}, buttons_});
  QLayout* right = column_of({{view_, 1}, status_});
  install_layout(this, row_of({left, Gap{10}, {right, 1}}), kPageMargins);
  new NoticeArea(this, view_, {errors_});
  for (Form* form : {form_, tuning_})
    connect(form, &Form::changed, this, &TrainingPage::update_state);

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
      set_values(settings_to_json(asked));
      run_.emplace(asked);
    } catch (const InputError& error) {
      errors_->say(error.what());
    }
  update_state();
}

QWidget* TrainingPage::make_form() {
  const auto vae_editor = [](const char* setting, const QString& unset) {
    return new PathEditor(find_setting(setting), unset, PathEditor::File, PathEditor::OrName);
  };
  form_ = new Form("train_");
  form_->add_heading(tr("1. What to learn from"));
  form_->add_path("input", tr("A folder of pictures"), PathEditor::Folder, tr("Pictures"));
  form_->add("vae", vae_editor("vae", tr("v1, xl, a file or a folder")));
  form_->add_heading(tr("2. What it should do: choose one"));
  form_->add("scale", tr("For an upscaler, such as 2"));
  form_->add("to-vae", vae_editor("to-vae", tr("For an interposer, such as xl")));
  form_->add_heading(tr("3. The run"));
  form_->add("name", tr("Required"));
  form_->add_path("output", tr("Required"), PathEditor::Folder);
  form_->add("train-steps", tr("Such as 20000"));

  tuning_ = new Form("train_");
  const Json usual = usual_training();
  const auto usual_text = [&](std::string_view setting) {
    return title_of_choice(text_of(bare_text(usual.at(setting))));
  };
  tuning_->add("size", tr("256x256, or 512x512 for an upscaler"));
  for (const char* setting : {"batch", "seed"}) tuning_->add(setting, usual_text(setting));
  std::map<std::string_view, Form::Field> placeholders;
  for (const Setting* setting : settings_in(FormGroup::Training))
    placeholders[setting->name] = usual_text(setting->name);
  tuning_->add_group(FormGroup::Training, {}, placeholders);

  const auto choose_run = [this] {
    choose_path(this, tr("Open a run"), QFileDialog::ExistingFile,
                [this](const QString& file) { open(file); });
  };
  QLayout* starts =
      row_of({button("train_sample", tr("Try a sample"),
                     tr("A small upscaler for the built-in model"), [this] { load_sample(); }),
              button("open_run", tr("Open a run…"),
                     tr("Show an earlier run, from its .csv or .json"), choose_run),
              nullptr});
  QScrollArea* scroller = scroll_area(install_layout(
      new QWidget,
      column_of({starts, form_,
                 new Fold("train_fold", tr("More options"), tuning_, session_.preferences),
                 nullptr}),
      {0, 0, 6, 0}));
  scroller->setFixedWidth(fontMetrics().averageCharWidth() * 72);
  return scroller;
}

void TrainingPage::set_values(const Json& values) {
  for (Form* form : {form_, tuning_}) form->set_values(values);
}

void TrainingPage::load_sample() {
  set_values({{"input", (resource_folder() / "presets/samples").string()},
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
  Json values = form_->values();
  values.update(tuning_->values());
  auto asked = settings_from_json<TrainRequest>(values);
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
  set_values(settings_to_json(settings));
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
  buttons_->set_can_start(form_->problem().isEmpty() && tuning_->problem().isEmpty());
  if (run_ && !refresh_.isActive()) refresh_.start();
}

}  // namespace overpaint
