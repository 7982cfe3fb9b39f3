#include "engine/session.h"

#include "settings/settings.h"
#include "window/preferences.h"

namespace overpaint {

Session::Session(const QStringList& engine_command, Preferences& stored)
    : engine(engine_command), library(engine), preferences(stored) {}

Request Session::settings_for(const QString& model) const {
  Request request = preferences.model_settings(model);
  fill_unset(request, preferences.engine_settings());
  if (!model.isEmpty()) request.model = model.toStdString();
  return request;
}

QString Session::model() const {
  return description_.is_null() ? "" : text_at(description_, "name");
}

void Session::set_description(const Json& description) {
  description_ = description;
  Q_EMIT described();
}

}  // namespace overpaint
