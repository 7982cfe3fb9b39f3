#include "state/session.h"

#include "settings/settings.h"
#include "state/text.h"

namespace overpaint {

Session::Session(EngineClient& client, Preferences& stored)
    : engine(client),
      library(engine),
      downloads(engine),
      preferences(stored),
      gallery(stored),
      runner(new QueueRunner(queue, engine, gallery, stored, this)) {
  gallery.setParent(this);
  connect(&downloads, &Downloads::finished, this, &Session::mark_installed);
  gallery.is_input_needed = [this](const fs::path& input) { return queue.needs_file(input); };
}

Request Session::settings_for(const QString& model) const {
  Request request = preferences.model_settings(model);
  fill_unset(request, preferences.engine_settings());
  if (model == this->model()) request = settings_from_json(applicable(settings_to_json(request)));
  if (!model.isEmpty()) request.model = model.toStdString();
  return request;
}

bool Session::applies(const std::string& setting) const {
  return !description_ || !description_->settings || setting == "model" ||
         std::ranges::count(*description_->settings, setting) > 0;
}

Json Session::applicable(Json settings) const {
  if (settings.contains("model") && settings["model"] != model().toStdString()) return settings;
  std::erase_if(settings.get_ref<Json::object_t&>(),
                [this](const auto& entry) { return !applies(entry.first); });
  return settings;
}

Job* Session::set_engine_settings(const Request& settings) {
  preferences.set_engine_settings(settings);
  Q_EMIT engine_settings_changed();
  return engine.submit(jobs::kDescribe, this->settings());
}

void Session::set_catalogue(const reply::Catalogue& listed) {
  catalogue = listed;
  library.set_catalogue(listed);
  Q_EMIT catalogue_changed();
}

void Session::mark_installed(const QString& name) {
  bool has_changed = false;
  const auto mark = [&](auto& models) {
    for (auto& model : models) {
      if (text_of(model.name) == name) has_changed |= !std::exchange(model.installed, true);
    }
  };
  mark(catalogue.models);
  if (catalogue.controls) mark(*catalogue.controls);
  if (catalogue.additions) mark(*catalogue.additions);
  if (has_changed) Q_EMIT catalogue_changed();
}

void Session::replace_engine(const QStringList& command) {
  engine.restart(command);
  Q_EMIT engine_replaced();
}

QString Session::model() const { return description_ ? text_of(description_->name) : ""; }

void Session::set_description(const reply::Description& description) {
  description_ = description;
  Q_EMIT described();
}

}  // namespace overpaint
