#include "pages/paint/model_opener.h"

#include "pages/paint/model_picker.h"
#include "settings/settings.h"
#include "state/session.h"
#include "widgets/banner.h"
#include "widgets/licence_offer.h"
#include "widgets/parts.h"

namespace overpaint {

ModelOpener::ModelOpener(Session& session, ModelPicker& picker, Banner& errors,
                         std::function<Job*(Job*)> follow)
    : QObject(&picker),
      why_cpu(new Banner(Banner::Tone::Notice, "why_cpu")),
      offer(new Banner(Banner::Tone::Offer, "offer")),
      session_(session),
      picker_(picker),
      errors_(errors),
      follow_(std::move(follow)) {
  connect(&picker, &ModelPicker::chosen, this, &ModelOpener::switch_model);
  connect(&session, &Session::model_requested, &picker, &ModelPicker::choose);
  connect(offer, &Banner::dismissed, this, [this] {
    session_.preferences.decline_models();
    session_.preferences.set_known_cpu_reason(cpu_reason_);
  });
  connect(why_cpu, &Banner::dismissed, this,
          [this] { session_.preferences.set_known_cpu_reason(cpu_reason_); });
  connect(&session.engine, &EngineClient::lost, this, &ModelOpener::replace_engine);
  connect(&session, &Session::engine_replaced, this, [this] {
    errors_.clear();
    ask_for_catalogue();
  });
  ask_for_catalogue();
}

void ModelOpener::ask_for_catalogue() {
  follow_(session_.engine.submit(jobs::kCatalogue, {}, this,
                                 std::bind_front(&ModelOpener::apply_catalogue, this)));
}

void ModelOpener::apply_catalogue(const reply::Catalogue& catalogue) {
  engine_has_answered_ = true;
  cpu_reason_ = text_of(catalogue.why_cpu);
  why_cpu->clear();

  const QString default_model = text_of(catalogue.default_);
  picker_.set_catalogue(catalogue);
  session_.set_catalogue(catalogue);
  const QString wanted = picker_.name().isEmpty() ? session_.preferences.model() : picker_.name();
  Job* first = describe(wanted.isEmpty() ? default_model : wanted);
  if (!wanted.isEmpty() && wanted != default_model) {
    connect(first, &Job::failed, this, [this, default_model] { describe(default_model); });
  }
  const bool only_starter =
      default_model == kStarterModel && (wanted.isEmpty() || wanted == kStarterModel);
  if (only_starter && !session_.preferences.declined_models()) return welcome(catalogue);
  if (!cpu_reason_.isEmpty() && cpu_reason_ != session_.preferences.known_cpu_reason())
    why_cpu->say(cpu_reason_);
}

void ModelOpener::welcome(const reply::Catalogue& catalogue) {
  offer->clear();
  offer->say(tr("Welcome to Overpaint. Press Generate to try it with the small built-in model."));
  if (!cpu_reason_.isEmpty()) offer->say(cpu_reason_);
  if (const std::optional<reply::Catalogue::Model> model = recommended_model(catalogue)) {
    offer->say(tr("For real work on this machine, we suggest %1.").arg(offer_text(*model)));
    const auto get = [this, name = text_of(model->name)] {
      errors_.clear();
      connect(follow_(session_.downloads.start(name)), &Job::done, this,
              [this, name] { picker_.choose(name); });
    };
    primary(offer->add_button("download", tr("Download and use it"), get));
  }
  offer->add_button("own_folder", tr("Use my own models…"), [this] { Q_EMIT folder_requested(); })
      ->setToolTip(tr("Use the models of a folder, or of an A1111 or ComfyUI installation"));
  offer->add_button("another_model", tr("See other models"),
                    [this] { Q_EMIT catalogue_requested(); });
}

bool ModelOpener::switch_model(const QString& model) {
  if (check_licence(session_.catalogue, model, *offer, [this, model] { open_model(model); })) {
    open_model(model);
    return true;
  }
  picker_.set_pending(session_.model());
  return false;
}

void ModelOpener::open_model(const QString& model) {
  errors_.clear();
  connect(describe(model), &Job::done, this, [this, model] {
    session_.preferences.set_model(model);
    if (model != kStarterModel) offer->clear();
    session_.mark_installed(model);
  });
}

Job* ModelOpener::describe(const QString& model) {
  picker_.set_pending(model);
  const auto accept = [this](const reply::Description& description) {
    engine_has_answered_ = true;
    session_.set_description(description);
  };
  Job* job =
      follow_(session_.engine.submit(jobs::kDescribe, session_.settings_for(model), this, accept));
  connect(job, &Job::failed, this, [this, model, job] {
    offer_downloads(model, job->downloads);
    offer_to_forget_choices(model);
  });
  connect(job, &Job::ended, this, [this, model] { picker_.end_pending(model); });
  return job;
}

void ModelOpener::offer_downloads(const QString& model, const std::vector<reply::Download>& files) {
  if (files.empty()) return;
  int64_t bytes = 0;
  for (const reply::Download& file : files) {
    bytes += file.bytes;
    if (file.restriction) errors_.say(text_of(*file.restriction));
  }
  errors_.offer("download_missing", tr("Download (%1)").arg(size_text(bytes)),
                [=, this] { download(model, files); });
  errors_.offer("find_missing", tr("Add my model folder…"), [this] { Q_EMIT folder_requested(); });
}

void ModelOpener::download(const QString& model, std::vector<reply::Download> files) {
  if (files.empty()) return open_model(model);
  const std::string name = files.back().name;
  files.pop_back();
  follow_(session_.engine.submit(jobs::kPull, {name}, this,
                                 [=, this](const reply::Pull&) { download(model, files); }));
}

/// A VAE that was chosen for a model may be what keeps it from opening.
void ModelOpener::offer_to_forget_choices(const QString& model) {
  if (settings_to_json(session_.preferences.model_settings(model)).empty()) return;
  errors_.add_button("forget_choices", tr("Forget its VAE, refiner and overrides"), [this, model] {
    session_.preferences.set_model_settings(model, {});
    open_model(model);
  });
}

void ModelOpener::replace_engine(const QString& cause) {
  errors_.say(cause);
  // An engine that dies at each start must not be restarted in a loop.
  const bool was_working = std::exchange(engine_has_answered_, false) &&
                           (!since_replaced_.isValid() || since_replaced_.hasExpired(10'000));
  if (!was_working)
    return errors_.say(
        tr("Your work is kept. Generate tries again, and Settings has the engine's command."));
  errors_.say(tr("A new engine has been started, and your work is kept."));
  since_replaced_.start();
  describe(picker_.name());
}

}  // namespace overpaint
