#include "pages/paint/controls.h"

#include <QTextBrowser>

#include "pages/paint/control_panel.h"
#include "pages/paint/lora_list.h"
#include "pages/paint/model_picker.h"
#include "pages/paint/noise_meter.h"
#include "pages/paint/prompt_meter.h"
#include "pages/paint/prompt_weights.h"
#include "pages/paint/reference_strip.h"
#include "pages/paint/upscaler_editor.h"
#include "state/document/document.h"
#include "state/session.h"
#include "widgets/fields/form.h"
#include "widgets/fields/number_editor.h"
#include "widgets/fields/seed_editor.h"
#include "widgets/fields/size_editor.h"
#include "widgets/fold.h"
#include "widgets/library_browser.h"
#include "widgets/parts.h"
#include "widgets/preset_menu.h"

namespace overpaint {
namespace {

NumberEditor* slider_for(const char* setting, double slider_most, double step,
                         double fallback = 0) {
  return new NumberEditor(find_setting(setting), slider_most, step, fallback);
}

}  // namespace

Controls::Controls(Session& session, Document& document)
    : model(new ModelPicker(session.library)),
      seed(new SeedEditor),
      references(new ReferenceStrip),
      noise(new NoiseMeter(session.engine, this)),
      control_panel(new ControlPanel(session, document)),
      session_(session),
      column_(new QVBoxLayout(this)),
      meter_(new PromptMeter(session.engine, this)) {
  column_->setContentsMargins(0, 0, 6, 0);
  column_->setSpacing(5);
  add_prompts();
  add_common();
  add_second_pass();
  add_advanced();
  column_->addStretch();
  connect(&session, &Session::prompt_words_requested, this, &Controls::add_to_prompt);
  connect(&session, &Session::described, this, &Controls::apply_description);
  connect(model, &ModelPicker::chosen, this, &Controls::notify_changed);
  connect(&document, &Document::controls_changed, this, [this, &document] {
    const size_t count = places_in(document.controls()).size();
    control_fold_->set_remark(count == 0 ? "" : tr("%1 set").arg(count));
  });
}

Form* Controls::add_form(const QString& name, const QString& title) {
  auto* form = new Form;
  Fold* fold = name.isEmpty() ? nullptr : new Fold(name, title, form, session_.preferences);
  column_->addWidget(fold ? static_cast<QWidget*>(fold) : form);
  forms_.append({form, fold});
  connect(form, &Form::changed, this, &Controls::notify_changed);
  return form;
}

void Controls::add_prompts() {
  const auto pick_addition = [this] {
    const int64_t width = session_.description() ? session_.description()->context_width : 0;
    pick_from_library(this, tr("LoRAs and embeddings that fit the model"),
                      new LibraryBrowser(session_.library, {"lora", "embedding"}, width),
                      [this](const LibraryEntry& entry) { add_to_prompt(prompt_words(entry)); });
  };
  Form* texts = add_form();
  texts->rows->setRowWrapPolicy(QFormLayout::WrapAllRows);
  texts->rows->addRow(tr("Model"), model);
  prompt_ = texts->add("prompt", text_editor(find_setting("prompt"), 4));
  presets_ =
      button("presets", tr("Presets"), tr("Take a preset's settings, or save these as one"), [] {});
  auto* menu = new PresetMenu(presets_, "", [this] { return as_preset(); });
  menu->lists_only_painting = true;
  presets_->setMenu(menu);
  connect(menu, &PresetMenu::chosen, this,
          [this](const std::optional<Preset>& preset) { Q_EMIT preset_chosen(preset.value()); });
  connect(menu, &PresetMenu::failed, this, &Controls::failed);
  add_lora_ = button("add_lora", tr("Add LoRA…"),
                     tr("Choose among the LoRAs and embeddings that fit the model"), pick_addition);
  texts->rows->addRow(row_of({{meter_->count, 1}, presets_, add_lora_}));
  auto* loras = new LoraList(session_.library, *prompt_->findChild<QPlainTextEdit*>());
  connect(loras, &LoraList::words_chosen, this, &Controls::add_to_prompt);
  loras_ = install_layout(new QWidget, column_of({loras}));
  texts->rows->addRow(loras_);
  texts->add("negative", text_editor(find_setting("negative"), 2));
  for (QPlainTextEdit* text : texts->findChildren<QPlainTextEdit*>()) {
    new PromptWeights(text);
    text->setToolTip(tr("%1. Ctrl+Up and Ctrl+Down weigh a word").arg(text->toolTip()));
  }
  column_->addWidget(references);
  references->hide();
}

void Controls::add_common() {
  strength_ = slider_for("strength", 1, 0.01);
  steps_ = slider_for("steps", 60, 1);
  guidance_ = slider_for("guidance", 15, 0.1);
  size_ = new SizeEditor;
  fit_ = plain_editor(find_setting("fit"), tr("Crop if needed"));
  common_ = add_form();
  common_->add_group(FormGroup::Basics, {},
                     {{"strength", strength_},
                      {"steps", steps_},
                      {"guidance", guidance_},
                      {"seed", seed},
                      {"size", size_},
                      {"fit", fit_},
                      {"count", slider_for("count", 16, 1, 1)}});
  common_->rows->insertRow(1, "", noise->label);
  control_fold_ = new Fold("control_fold", tr("Control"), control_panel, session_.preferences);
  column_->addWidget(control_fold_);
  reading_ =
      new Fold("reading_fold", tr("How the prompt is read"), meter_->view, session_.preferences);
  column_->addWidget(reading_);
  inpainting_ = add_form("mask_fold", tr("Inpainting"));
  inpainting_->add_group(FormGroup::Inpainting, tr("Automatic"),
                         {{"mask-blur", slider_for("mask-blur", 64, 1, kUsualMaskBlur)},
                          {"mask-padding", slider_for("mask-padding", 256, 1, kUsualMaskPadding)}});
}

void Controls::add_second_pass() {
  QStringList filters;
  for (const std::string_view filter : kResizeFilters) filters.append(text_of(filter));
  second_pass_ = add_form("second_pass_fold", tr("Second pass"));
  second_pass_->add_group(
      FormGroup::SecondPass, tr("Same as the first pass"),
      {{"hires-scale", tr("Off; try 1.5 or 2")},
       {"hires-size", tr("Optional, such as 1024x1024")},
       {"hires-upscaler",
        new UpscalerEditor(session_, find_setting("hires-upscaler"), tr("Automatic"), filters)},
       {"hires-strength", slider_for("hires-strength", 1, 0.01, kUsualHiresStrength)},
       {"hires-prompt", text_editor(find_setting("hires-prompt"), 2)},
       {"hires-negative", text_editor(find_setting("hires-negative"), 2)}});
}

void Controls::add_advanced() {
  add_form("sampling_fold", tr("Sampling"))
      ->add_group(FormGroup::Sampling, tr("Automatic"),
                  {{"strength-means", tr("Steps")},
                   {"reference-size", QString::number(kUsualReferenceSize)},
                   {"clip-skip", slider_for("clip-skip", 4, 1, 1)},
                   {"guidance-rescale", slider_for("guidance-rescale", 1, 0.01)},
                   {"eta", slider_for("eta", 1, 0.01)},
                   {"noise-level", tr("%1, for upscaling").arg(kUsualNoiseLevel)},
                   {"variation-strength", slider_for("variation-strength", 1, 0.01)},
                   {"variation-seed", tr("Random")}});

  add_form("parts_fold", tr("Model parts"))
      ->add_group(
          FormGroup::ModelParts, tr("From the Models page"),
          {{"refiner-start", slider_for("refiner-start", 1, 0.01, kUsualRefinerStart)},
           {"interposer", new PathEditor(find_setting("interposer"), tr("None"), PathEditor::File)},
           {"upscaler", new PathEditor(find_setting("upscaler"), tr("None"), PathEditor::File,
                                       PathEditor::OrName)}});

  Form* engine = add_form("engine_fold", tr("Engine"));
  engine->add_group(FormGroup::Performance, tr("Automatic"),
                    {{"batch", slider_for("batch", 8, 1, 1)},
                     {"preview-decoder", tr("TAESD, if it is installed")},
                     {"graphs", tr("None")}});
  engine->add_group(FormGroup::Hardware, tr("From Settings"),
                    {{"idle-unload", static_cast<Editor*>(nullptr)}});
}

void Controls::show_preset(const Preset& preset) {
  const Json present = values();
  preset_values_ = Json::object();
  for (const auto& [name, value] : preset.settings.items()) {
    if (name != "prompt" && name != "negative") preset_values_[name] = present.value(name, Json());
  }
  set_active_preset(preset.name);
}

void Controls::set_active_preset(const std::string& name) {
  static_cast<PresetMenu*>(presets_->menu())->active = name;
  const QString title = fontMetrics().elidedText(preset_title(name), Qt::ElideRight,
                                                 20 * fontMetrics().averageCharWidth());
  presets_->setText(name.empty() ? tr("Presets") : without_mnemonic(title));
}

QString Controls::problem() const {
  for (const auto& [form, fold] : forms_) {
    if (const QString cause = form->problem(); !cause.isEmpty()) return cause;
  }
  return {};
}

void Controls::set_automatic_size(QSize size) { size_->set_automatic_size(size); }

void Controls::apply_description() {
  const reply::Description& description = session_.description().value();
  model->show_description(description);
  strength_->set_default(description.defaults.strength.value_or(1));
  steps_->set_default(description.defaults.steps.value_or(1));
  guidance_->set_default(description.defaults.guidance.value_or(1));
  size_->set_model_size(description.native_side, description.size_step.value_or(8));
  show_applicable();
  read_prompts();
}

void Controls::show_applicable() {
  // The noise level stays, because "Enlarge four times" gives it to another model.
  const auto is_shown = [this](const std::string& setting) {
    return session_.applies(setting) || setting == "noise-level";
  };
  for (const auto& [form, fold] : forms_) {
    const bool has_rows = form->show_only(is_shown);
    if (fold) fold->setVisible(has_rows);
  }
  const bool has_prompt = session_.applies("prompt");
  meter_->count->setVisible(has_prompt);
  loras_->setVisible(has_prompt && session_.applies("lora"));
  reading_->setVisible(has_prompt);
  references->setVisible(session_.applies("reference"));
  control_fold_->setVisible(session_.applies("control"));
  common_->rows->setRowVisible(noise->label,
                               strength_->isEnabled() && session_.applies("strength"));
  add_lora_->setVisible(has_prompt && (session_.applies("lora") || session_.applies("embedding")));
  count_set_values();
}

void Controls::count_set_values() {
  for (const auto& [form, fold] : forms_) {
    const size_t count = form->shown_values().size();
    if (fold) fold->set_remark(count == 0 ? "" : tr("%1 set").arg(count));
  }
}

void Controls::add_to_prompt(const QString& words) {
  const QString present =
      prompt_->value().is_null() ? "" : text_of(prompt_->value().get<std::string>());
  prompt_->set_value((present.trimmed().isEmpty() ? words : present + ", " + words).toStdString());
}

void Controls::notify_changed() {
  if (is_being_set_) return;
  const Json present = values();
  for (const auto& [name, value] : preset_values_.items()) {
    if (present.value(name, Json()) != value) set_active_preset("");
  }
  count_set_values();
  read_prompts();
  Q_EMIT changed();
}

void Controls::read_prompts() {
  meter_->read(values(), session_.description() && session_.applies("text-encoder"));
}

Preset Controls::as_preset() const {
  const fs::path gallery = session_.gallery.folder();
  Preset preset{"", "", "generate", settings_to_json(session_.picture_request())};
  for (const PictureFile& reference : session_.references())
    preset.settings["reference"].push_back(path_for_preset(reference, gallery));
  preset.settings.update(controls_for_preset(session_.controls(), gallery));
  return preset;
}

void Controls::start_prompt() {
  prompt_->setFocus();
  prompt_->findChild<QPlainTextEdit*>()->selectAll();
}

Json Controls::values() const {
  Json all = Json::object();
  for (const auto& [form, fold] : forms_) all.update(form->values());
  if (!model->name().isEmpty()) all["model"] = model->name().toStdString();
  return all;
}

Json Controls::shown_values() const {
  Json shown = Json::object();
  for (const auto& [form, fold] : forms_) shown.update(form->shown_values());
  return shown;
}

void Controls::set_values(const Json& values) {
  is_being_set_ = true;
  if (values.value("model", Json()).is_string())
    model->choose(text_of(values["model"].get<std::string>()));
  for (const auto& [form, fold] : forms_) form->set_values(values);
  is_being_set_ = false;
  notify_changed();
}

Request Controls::request() const {
  Request request = settings_from_json(session_.applicable(values()));
  if (!request.has_second_pass() || !second_pass_->isEnabled()) remove_second_pass(request);
  if (!strength_->isEnabled()) {
    request.strength.reset();
    if (!request.has_second_pass()) request.strength_means.reset();
  }
  if (session_.references().empty()) request.reference_size.reset();
  if (!fit_->isEnabled()) request.fit.reset();
  if (!inpainting_->isEnabled()) {
    request.mask_area = request.mask_means = std::nullopt;
    request.mask_blur = request.mask_padding = std::nullopt;
  }
  return request;
}

void Controls::enable_for(bool has_picture, bool has_mask) {
  common_->set_enabled(strength_, has_picture);
  common_->rows->setRowVisible(noise->label, has_picture && session_.applies("strength"));
  common_->set_enabled(fit_, has_picture && !has_mask);
  inpainting_->setEnabled(has_mask);
  second_pass_->setEnabled(!has_mask);
}

}  // namespace overpaint
