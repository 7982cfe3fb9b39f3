#pragma once

#include <QWidget>

#include "presets/preset.h"

class QPushButton;
class QVBoxLayout;

namespace overpaint {

class ControlPanel;
class Document;
class Editor;
class Fold;
class Form;
class ModelPicker;
class NoiseMeter;
class NumberEditor;
class PromptMeter;
class ReferenceStrip;
class SeedEditor;
class Session;
class SizeEditor;

/// Every setting of a picture, with the rare ones folded away.
class Controls : public QWidget {
  Q_OBJECT

 public:
  Controls(Session& session, Document& document);

  /// The values that the user has set, which may be invalid, including those of hidden controls.
  Json values() const;
  /// Settings that `values` lacks become unset, except for the model.
  void set_values(const Json& values);
  /// The values without those of hidden controls.
  Json shown_values() const;
  /// Leaves out what has no effect on this model and this artwork. Throws InputError.
  Request request() const;
  /// Greys out the controls that have no effect with or without a picture and a mask.
  void enable_for(bool has_picture, bool has_mask);
  /// Puts the cursor in the prompt and selects it, so that typing replaces it.
  void start_prompt();
  /// Why a setting is invalid; empty if none is.
  QString problem() const;
  void set_automatic_size(QSize size);
  /// Shows the preset as the active one, until one of its settings is changed.
  void show_preset(const Preset& preset);

  ModelPicker* const model;
  SeedEditor* const seed;
  ReferenceStrip* const references;
  NoiseMeter* const noise;
  ControlPanel* const control_panel;

 Q_SIGNALS:
  void changed();
  void preset_chosen(const overpaint::Preset& preset);
  void failed(const QString& cause);

 private:
  /// If a name is given, the form is put in a fold with that title.
  Form* add_form(const QString& name = {}, const QString& title = {});
  void add_prompts();
  void add_common();
  void add_second_pass();
  void add_advanced();
  void apply_description();
  void show_applicable();
  void count_set_values();
  void add_to_prompt(const QString& words);
  void notify_changed();
  void read_prompts();
  void set_active_preset(const std::string& name);
  Preset as_preset() const;

  Session& session_;
  QVBoxLayout* column_;
  PromptMeter* meter_;
  QList<std::pair<Form*, Fold*>> forms_;
  Fold* reading_ = nullptr;
  Fold* control_fold_ = nullptr;
  QWidget* add_lora_ = nullptr;
  QWidget* loras_ = nullptr;
  QPushButton* presets_ = nullptr;
  /// What the active preset has set.
  Json preset_values_ = Json::object();
  Form* common_ = nullptr;
  Form* inpainting_ = nullptr;
  Form* second_pass_ = nullptr;
  Editor* prompt_ = nullptr;
  Editor* fit_ = nullptr;
  NumberEditor* strength_ = nullptr;
  NumberEditor* steps_ = nullptr;
  NumberEditor* guidance_ = nullptr;
  SizeEditor* size_ = nullptr;
  bool is_being_set_ = false;
};

}  // namespace overpaint
