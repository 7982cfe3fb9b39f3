#pragma once

#include <functional>

#include "state/api_service.h"
#include "state/document/artwork.h"
#include "state/downloads.h"
#include "state/engine/engine_client.h"
#include "state/gallery/gallery.h"
#include "state/library_model.h"
#include "state/queue/queue_runner.h"
#include "state/store/preferences.h"

namespace overpaint {

/// What the pages share: the engine, the gallery, the queue, the user's models and the one in use.
class Session : public QObject {
  Q_OBJECT

 public:
  Session(EngineClient& client, Preferences& stored);

  /// The model with the VAE, refiner, overrides and limits that the user has set.
  Request settings_for(const QString& model) const;
  Request settings() const { return settings_for(model()); }

  /// The engine's description of the current model; unset until the first one arrives.
  const std::optional<reply::Description>& description() const { return description_; }
  QString model() const;
  void set_description(const reply::Description& description);

  /// False if the engine has said that the setting does not apply to the current model.
  bool applies(const std::string& setting) const;
  /// Removes the settings that do not apply. Settings that name another model are left as they are.
  Json applicable(Json settings) const;

  void set_catalogue(const reply::Catalogue& listed);
  /// Marks a model of the catalogue as downloaded.
  void mark_installed(const QString& name);

  void replace_engine(const QStringList& command);
  /// Stores the device, the limits and other engine settings, and sends them to the engine.
  Job* set_engine_settings(const Request& settings);

  EngineClient& engine;
  LibraryModel library;
  Downloads downloads;
  Preferences& preferences;
  Gallery gallery;
  Queue queue;
  QueueRunner* const runner;
  ApiService api{*this};
  /// Returns the request of the Generate button, without its pictures. Throws InputError.
  std::function<Request()> picture_request;
  std::function<Artwork()> artwork;
  /// The Paint page's references; none if the model does not take them.
  std::function<PictureFiles()> references;
  /// The same for its ControlNets, IP-Adapters and regions.
  std::function<ControlSettings()> controls;
  /// The published models, once the engine has listed them.
  reply::Catalogue catalogue;

 Q_SIGNALS:
  void described();
  void catalogue_changed();
  void engine_replaced();
  void engine_settings_changed();
  void model_requested(const QString& name);
  void prompt_words_requested(const QString& words);
  /// The user wants a result on the canvas, or wants its settings and input restored.
  void reuse_requested(const overpaint::GeneratedPicture& result);
  void restore_requested(const overpaint::GeneratedPicture& result);
  /// The user wants to change a result by instruction.
  void edit_requested(const overpaint::GeneratedPicture& result);

 private:
  std::optional<reply::Description> description_;
};

}  // namespace overpaint
