#pragma once

#include "server/server_settings.h"
#include "settings/recipes.h"
#include "state/store/ini_file.h"

namespace overpaint {

/// A numeric preference of the studio, with its range and default.
struct NumberPreference {
  const char* name;
  const char* help;
  double least;
  double most;
  double fallback;
};

constexpr NumberPreference kVariationStrength{"variation_amount",
                                              "How far variations move from the result", 0.01, 1,
                                              kDefaultVariationStrength};
constexpr NumberPreference kEnlargement{"enlargement", "How many times longer each side becomes", 1,
                                        16, kDefaultEnlargeScale};
constexpr NumberPreference kRefineStrength{
    "refine_strength", "How much is repainted after enlarging", 0, 1, kDefaultEnlargeStrength};

/// What the studio remembers between starts, in ~/.config/overpaint/studio.conf.
class Preferences {
 public:
  static constexpr int kVersion = 1;

  Preferences();

  /// The program and its arguments. The default is the engine in the studio's own folder.
  QStringList engine_command() const;

  void set_engine_command(const QString& command) { file.set_value("engine", command); }
  /// The command as the user typed it; empty for the default.
  QString typed_engine_command() const { return file.value("engine").toString(); }

  QString gallery_folder() const;
  void set_gallery_folder(const QString& folder) { file.set_value("gallery_folder", folder); }

  /// Until the user chooses a theme, the studio is light only if the desktop says that it is.
  bool is_light() const;
  void set_light(bool light) { file.set_value("theme", light ? "light" : "dark"); }

  /// A numeric preference, such as the brush's size.
  double number(const QString& name, double fallback) const {
    return file.value("numbers/" + name, fallback).toDouble();
  }
  double number(const NumberPreference& preference) const {
    return std::clamp(number(preference.name, preference.fallback), preference.least,
                      preference.most);
  }
  void set_number(const QString& name, double value) { file.set_value("numbers/" + name, value); }

  /// How a part of the window was arranged.
  QVariant layout(const QString& part) const { return file.value("layout/" + part); }
  void set_layout(const QString& part, const QVariant& state) {
    file.set_value("layout/" + part, state);
  }

  /// The last model that the user chose.
  QString model() const { return file.value("model").toString(); }
  void set_model(const QString& name) { file.set_value("model", name); }

  QString upscaling_model() const {
    const QString name = file.value("upscaling_model").toString();
    return name.isEmpty() ? kUpscalingModel : name;
  }
  void set_upscaling_model(const QString& name) { file.set_value("upscaling_model", name); }

  /// The VAE, refiner and overrides that the user chose for a model.
  Request model_settings(const QString& model) const { return read_request(key_for(model)); }
  void set_model_settings(const QString& model, const Request& request) {
    write_request(key_for(model), request);
  }

  /// The device, the memory limit and other settings that hold for every model.
  Request engine_settings() const { return read_request("engine_settings"); }
  void set_engine_settings(const Request& request) { write_request("engine_settings", request); }

  /// The pictures and projects that were last opened or saved, newest first.
  QStringList recent_files() const;
  void add_recent_file(const QString& path);

  /// Whether the studio serves the HTTP API, and on which port.
  bool serves_api() const { return file.value("api/enabled").toBool(); }
  int api_port() const { return file.value("api/port", server::kUsualPort).toInt(); }
  void set_api(bool is_enabled, int port) {
    file.set_value("api/enabled", is_enabled);
    file.set_value("api/port", port);
  }

  bool declined_models() const { return file.value("declined_models").toBool(); }
  void decline_models() { file.set_value("declined_models", true); }

  /// The last reason for running on the CPU that the user dismissed.
  QString known_cpu_reason() const { return file.value("known_cpu_reason").toString(); }
  void set_known_cpu_reason(const QString& text) { file.set_value("known_cpu_reason", text); }

  QByteArray geometry() const { return file.value("geometry").toByteArray(); }
  void set_geometry(const QByteArray& geometry) { file.set_value("geometry", geometry); }

  IniFile file;

 private:
  static QString key_for(const QString& model);
  Request read_request(const QString& key) const;
  void write_request(const QString& key, const Request& request);
};

}  // namespace overpaint
