#pragma once

#include <QSettings>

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

  bool declined_models() const { return settings_.value("declined_models").toBool(); }
  void decline_models() { settings_.setValue("declined_models", true); }

  QByteArray geometry() const { return settings_.value("geometry").toByteArray(); }
  void set_geometry(const QByteArray& geometry) { settings_.setValue("geometry", geometry); }

 private:
  QSettings settings_;
};

}  // namespace overpaint
