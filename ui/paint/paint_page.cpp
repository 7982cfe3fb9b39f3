#include "paint/paint_page.h"

#include <QAction>
#include <QBoxLayout>
#include <QDropEvent>
#include <QPushButton>
#include <QScrollArea>

#include "base/errors.h"
#include "engine/session.h"
#include "paint/controls.h"
#include "paint/input_panel.h"
#include "paint/job_bar.h"
#include "paint/model_picker.h"
#include "paint/result_panel.h"
#include "settings/settings.h"
#include "widgets/banner.h"
#include "window/preferences.h"

namespace overpaint {
namespace {

constexpr const char* kSamplePrompt = "autumn mountains, at sunset, lake, clouds";

Request settings_at(const Json& body, const char* key) {
  Json settings = body.at(key);
  settings.erase("image");  // Only its name comes back.
  return settings_from_config(Config::parse(json_text(settings), "the engine's answer"));
}

}  // namespace

PaintPage::PaintPage(Session& session)
    : input(new InputPanel),
      result(new ResultPanel),
      job_bar(new JobBar),
      session_(session),
      controls_(new Controls(session)),
      why_cpu_(new Banner(Banner::Tone::Notice, "why_cpu")),
      offer_(new Banner(Banner::Tone::Offer, "offer")),
      notices_(new Banner(Banner::Tone::Notice, "notices")),
      errors_(new Banner(Banner::Tone::Error, "errors")) {
  lay_out();
  setAcceptDrops(true);
  connect(input, &InputPanel::changed, this, &PaintPage::update_actions);
  connect(input, &InputPanel::reading_started, errors_, &Banner::clear);
  connect(input, &InputPanel::failed, errors_, &Banner::say);
  connect(result, &ResultPanel::failed, errors_, &Banner::say);
  connect(result, &ResultPanel::reuse_requested, input,
          qOverload<const PictureFile&>(&InputPanel::take));
  connect(result, &ResultPanel::saved, this,
          [this](const QString& path) { job_bar->set_status(tr("Saved %1").arg(path)); });
  connect(controls_->model, &ModelPicker::chosen, this, &PaintPage::switch_model);
  connect(job_bar->generate_action, &QAction::triggered, this, &PaintPage::generate);
  connect(offer_, &Banner::dismissed, this, [this] { session_.preferences.decline_models(); });

  connect(&session, &Session::model_wanted, controls_->model, &ModelPicker::choose);
  connect(&session, &Session::described, this, [this] {
    controls_->model->show_description(session_.description());
    controls_->set_defaults(settings_at(session_.description(), "defaults"));
  });
  session.picture_request = [this] { return request(); };

  controls_->set_prompt(kSamplePrompt);
  input->open(QString::fromStdString(resource_folder() / "sketch.png"));
  connect(follow(session_.engine.submit("catalogue")), &Job::done, this,
          [this](const Message& answer) { take_catalogue(answer.body); });
}

void PaintPage::lay_out() {
  auto* scroller = new QScrollArea;
  scroller->setWidget(controls_);
  scroller->setWidgetResizable(true);
  scroller->setFrameShape(QFrame::NoFrame);
  scroller->setFixedWidth(fontMetrics().averageCharWidth() * 52);
  auto* sidebar = new QVBoxLayout;
  sidebar->addWidget(scroller, 1);
  sidebar->addWidget(job_bar);
  job_bar->setFixedWidth(scroller->width());

  auto* pictures = new QHBoxLayout;
  pictures->addWidget(input, 1);
  pictures->addWidget(result, 1);
  auto* stage = new QVBoxLayout;
  for (Banner* banner : {why_cpu_, offer_, errors_, notices_}) stage->addWidget(banner);
  stage->addLayout(pictures, 1);

  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(14, 10, 14, 12);
  layout->addLayout(sidebar);
  layout->addSpacing(10);
  layout->addLayout(stage, 1);
}

void PaintPage::dragEnterEvent(QDragEnterEvent* event) {
  if (!InputPanel::can_take(*event->mimeData())) return;
  // Accepting a proposed move would let the file manager delete the original.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void PaintPage::dropEvent(QDropEvent* event) {
  input->take(*event->mimeData());
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void PaintPage::update_actions() {
  controls_->set_has_picture(input->file().has_value());
  job_bar->generate_action->setEnabled(!generating_ && !input->is_reading());
}

void PaintPage::take_catalogue(const Json& catalogue) {
  say_why_on_cpu(QString::fromStdString(catalogue.value("why_cpu", "")));
  const QString default_model = text_at(catalogue, "default");
  controls_->model->set_catalogue(catalogue.at("models"));
  const QString last_used = session_.preferences.model();
  if (!controls_->model->name().isEmpty()) return;
  Job* first = describe(last_used.isEmpty() ? default_model : last_used);
  if (!last_used.isEmpty()) {
    connect(first, &Job::failed, this, [this, default_model] { describe(default_model); });
  }
  const bool only_starter =
      default_model == kStarterModel && (last_used.isEmpty() || last_used == kStarterModel);
  if (only_starter && !session_.preferences.declined_models()) {
    offer_published_models(catalogue.at("models"));
  }
}

void PaintPage::say_why_on_cpu(const QString& reason) {
  if (reason.isEmpty() || reason == session_.preferences.known_cpu_reason()) return;
  why_cpu_->say(reason);
  connect(why_cpu_, &Banner::dismissed, this,
          [this, reason] { session_.preferences.set_known_cpu_reason(reason); });
}

void PaintPage::offer_published_models(const Json& models) {
  offer_->say(
      tr("The built-in model is a small demonstration. For real work, get a published one:"));
  for (const Json& model : models) {
    if (model.at("installed")) continue;
    offer_->say(offer_text(model));
    QPushButton* download = offer_->add_button(tr("Get %1").arg(text_at(model, "title")));
    download->setObjectName("download");
    connect(download, &QPushButton::clicked, this,
            [this, name = text_at(model, "name")] { controls_->model->choose(name); });
  }
  QPushButton* own = offer_->add_button(tr("Add my model folder…"));
  own->setObjectName("own_folder");
  own->setToolTip(tr("Use the models of a folder, or of an A1111 or ComfyUI installation"));
  connect(own, &QPushButton::clicked, this, &PaintPage::folder_wanted);
  QPushButton* other = offer_->add_button(tr("Another model…"));
  other->setObjectName("another_model");
  other->setToolTip(tr("Type a Hugging Face name and press Enter, or choose a folder"));
  connect(other, &QPushButton::clicked, controls_->model, &ModelPicker::start_typing);
}

void PaintPage::switch_model(const QString& model) {
  errors_->clear();
  connect(describe(model), &Job::done, this, [this, model] {
    session_.preferences.set_model(model);
    if (model != kStarterModel) offer_->clear();
  });
}

Job* PaintPage::describe(const QString& model) {
  controls_->model->set_pending(model);
  Job* job = follow(session_.engine.submit("describe", session_.settings_for(model)));
  connect(job, &Job::done, this,
          [this](const Message& answer) { session_.set_description(answer.body); });
  connect(job, &Job::failed, this, [this, model] { offer_to_forget_choices(model); });
  connect(job, &Job::ended, this, [this, model] { controls_->model->end_pending(model); });
  return job;
}

/// A VAE that was chosen for a model may be what keeps it from opening.
void PaintPage::offer_to_forget_choices(const QString& model) {
  if (settings_to_json(session_.preferences.model_settings(model)).empty()) return;
  QPushButton* forget = errors_->add_button(tr("Forget its VAE, refiner and overrides"));
  forget->setObjectName("forget_choices");
  connect(forget, &QPushButton::clicked, this, [this, model] {
    session_.preferences.set_model_settings(model, {});
    switch_model(model);
  });
}

Request PaintPage::request() const {
  Request request = controls_->request();
  request.image = input->file();
  fill_unset(request, session_.settings_for(controls_->model->name()));
  return request;
}

void PaintPage::generate() try {
  errors_->clear();
  notices_->clear();
  if (controls_->model->has_unentered_name()) switch_model(controls_->model->name());
  Request request = controls_->request();
  request.image = input->file();

  Job* job = follow(session_.engine.submit("generate", request));
  generating_ = true;
  update_actions();
  connect(job, &Job::notice, notices_, &Banner::say);
  connect(job, &Job::preview, result, &ResultPanel::set_preview);
  connect(job, &Job::cancelled, result, &ResultPanel::drop_preview);
  connect(job, &Job::failed, result, &ResultPanel::drop_preview);
  connect(job, &Job::done, this, [this, stopwatch = Stopwatch()](const Message& answer) {
    const Request resolved = settings_at(answer.body, "settings");
    result->set_result(answer.attachments.at(0), resolved, stopwatch.seconds());
    controls_->set_last_seed(resolved.seed.value());
  });
  connect(job, &Job::ended, this, [this] {
    generating_ = false;
    update_actions();
  });
} catch (const InputError& error) {
  errors_->say(error.what());
}

Job* PaintPage::follow(Job* job) {
  job_bar->follow(job);
  connect(job, &Job::failed, errors_, &Banner::say);
  connect(job, &Job::failed, this, &PaintPage::failed);
  return job;
}

}  // namespace overpaint
