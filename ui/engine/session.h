#pragma once

#include <functional>

#include "engine/engine_client.h"
#include "library/library_model.h"

namespace overpaint {

class Preferences;

/// What the pages share: the engine, the user's models, and the one that is being worked with.
class Session : public QObject {
  Q_OBJECT

 public:
  Session(const QStringList& engine_command, Preferences& stored);

  /// The model with the VAE, refiner, overrides and limits that the user has set.
  Request settings_for(const QString& model) const;
  Request settings() const { return settings_for(model()); }

  /// What the engine last said of a model; null before it has said anything.
  const Json& description() const { return description_; }
  QString model() const;
  void set_description(const Json& description);

  EngineClient engine;
  LibraryModel library;
  Preferences& preferences;
  /// What Generate would ask for. Throws InputError.
  std::function<Request()> picture_request;

 Q_SIGNALS:
  void described();
  void model_wanted(const QString& name);
  void words_wanted(const QString& words);

 private:
  Json description_;
};

}  // namespace overpaint
