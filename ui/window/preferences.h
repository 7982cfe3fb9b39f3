#pragma once

#include <QSettings>

#include "settings/request.h"

namespace overpaint {

/// What the studio remembers between starts, in ~/.config/overpaint/studio.conf.
class Preferences {
 public:
  static constexpr int kVersion = 1;

  Preferences();

  /// The program and its arguments; by default the engine beside the studio.
  QStringList engine_command() const;

  /// The last model that the user chose.
  QString model() const { return settings_.value("model").toString(); }
  void set_model(const QString& name) { settings_.setValue("model", name); }

  /// The VAE, refiner and overrides that the user chose for a model.
  Request model_settings(const QString& model) const { return read_request(key_for(model)); }
  void set_model_settings(const QString& model, const Request& request) {
    write_request(key_for(model), request);
  }

  /// The memory limit, the idle time and the size of the graph cache.
  Request engine_settings() const { return read_request("engine_settings"); }
  void set_engine_settings(const Request& request) { write_request("engine_settings", request); }

  bool declined_models() const { return settings_.value("declined_models").toBool(); }
  void decline_models() { settings_.setValue("declined_models", true); }

  /// The last reason for running on the CPU that the user dismissed.
  QString known_cpu_reason() const { return settings_.value("known_cpu_reason").toString(); }
  void set_known_cpu_reason(const QString& text) { settings_.setValue("known_cpu_reason", text); }

  QByteArray geometry() const { return settings_.value("geometry").toByteArray(); }
  void set_geometry(const QByteArray& geometry) { settings_.setValue("geometry", geometry); }

 private:
  static QString key_for(const QString& model);
  Request read_request(const QString& key) const;
  void write_request(const QString& key, const Request& request);

  QSettings settings_;
};

}  // namespace overpaint
