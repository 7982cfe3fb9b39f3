#pragma once

#include "settings/recipes.h"
#include "state/store/ini_file.h"

namespace overpaint {

/// A number that only the studio has.
struct Knob {
  const char* name;
  const char* help;
  double least;
  double most;
  double usual;
};

constexpr Knob kVariationStrength{"variation_amount", "How far variations move from the result",
                                  0.01, 1, kDefaultVariationStrength};
constexpr Knob kEnlargement{"enlargement", "How many times longer each side becomes", 1, 4,
                            kDefaultEnlargeScale};
constexpr Knob kRefineStrength{"refine_strength", "How much is repainted after enlarging", 0.05, 1,
                               kDefaultEnlargeStrength};

/// What the studio remembers between starts, in ~/.config/overpaint/studio.conf.
class Preferences {
 public:
  static constexpr int kVersion = 1;

  Preferences();

  /// The program and its arguments; by default the engine beside the studio.
  QStringList engine_command() const;

  void set_engine_command(const QString& command) { file.set_value("engine", command); }
  /// As the user typed it; empty for the default.
  QString typed_engine_command() const { return file.value("engine").toString(); }

  QString gallery_folder() const;
  void set_gallery_folder(const QString& folder) { file.set_value("gallery_folder", folder); }

  bool is_light() const { return file.value("theme") == "light"; }
  void set_light(bool light) { file.set_value("theme", light ? "light" : "dark"); }

  /// A number of the studio's own, such as the brush's size.
  double number(const QString& name, double usual) const {
    return file.value("numbers/" + name, usual).toDouble();
  }
  double number(const Knob& knob) const {
    return std::clamp(number(knob.name, knob.usual), knob.least, knob.most);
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

  /// The device, the memory limit and the like.
  Request engine_settings() const { return read_request("engine_settings"); }
  void set_engine_settings(const Request& request) { write_request("engine_settings", request); }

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
