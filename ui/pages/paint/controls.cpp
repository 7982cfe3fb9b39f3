#include "pages/paint/controls.h"

#include <QTextBrowser>

#include "pages/paint/control_panel.h"
#include "pages/paint/model_picker.h"
#include "pages/paint/noise_meter.h"
#include "pages/paint/prompt_meter.h"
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

NumberEditor* add_number(Form* form, const char* setting, const QString& label, double slider_most,
                         double step, double fallback = 0) {
  return form->add(setting, label,
                   new NumberEditor(find_setting(setting), slider_most, step, fallback));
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
  prompt_ = texts->add("prompt", tr("Prompt"), text_editor(find_setting("prompt"), 4));
  QPushButton* presets =
      button("presets", tr("Presets"), tr("Take a preset's settings, or save these as one"), [] {});
  auto* menu = new PresetMenu(presets, "", [this] { return as_preset(); });
  presets->setMenu(menu);
  connect(menu, &PresetMenu::chosen, this,
          [this](const std::optional<Preset>& preset) { Q_EMIT preset_chosen(preset.value()); });
  connect(menu, &PresetMenu::failed, this, &Controls::failed);
  add_lora_ = button("add_lora", tr("Add LoRA…"),
                     tr("Choose among the LoRAs and embeddings that fit the model"), pick_addition);
  texts->rows->addRow(row_of({{meter_->count, 1}, presets, add_lora_}));
  texts->add("negative", tr("Negative prompt"), text_editor(find_setting("negative"), 2));
  column_->addWidget(references);
  references->hide();
}

void Controls::add_common() {
  common_ = add_form();
  strength_ = add_number(common_, "strength", tr("Strength"), 1, 0.01);
  common_->rows->addRow("", noise->label);
  steps_ = add_number(common_, "steps", tr("Steps"), 60, 1);
  guidance_ = add_number(common_, "guidance", tr("Guidance"), 15, 0.1);
  common_->add("seed", tr("Seed"), seed);
  size_ = common_->add("size", tr("Size"), new SizeEditor);
  fit_ = common_->add("fit", tr("Fit"), tr("Crop if need be"));
  add_number(common_, "count", tr("Pictures"), 16, 1, 1);
  control_fold_ = new Fold("control_fold", tr("Control"), control_panel, session_.preferences);
  column_->addWidget(control_fold_);
  reading_ =
      new Fold("reading_fold", tr("How the prompt is read"), meter_->view, session_.preferences);
  column_->addWidget(reading_);
  inpainting_ = add_form("mask_fold", tr("Inpainting"));
  inpainting_->add("mask-area", tr("Model sees"));
  add_number(inpainting_, "mask-blur", tr("Feather"), 64, 1, kUsualMaskBlur);
  add_number(inpainting_, "mask-padding", tr("Context"), 256, 1, kUsualMaskPadding);
  inpainting_->add("mask-means", tr("Grey means"), tr("The profile's"));
}

void Controls::add_second_pass() {
  const QString same = tr("As in the first pass");
  second_pass_ = add_form("second_pass_fold", tr("Second pass"));
  second_pass_->add("hires-scale", tr("Enlarge by"), tr("Off; try 1.5 or 2"));
  second_pass_->add("hires-size", tr("Or to"), tr("A size such as 1024x1024"));
  QStringList filters;
  for (const std::string_view filter : kResizeFilters) filters.append(text_of(filter));
  second_pass_->add(
      "hires-upscaler", tr("Upscaler"),
      new UpscalerEditor(session_, find_setting("hires-upscaler"), tr("Automatic"), filters));
  add_number(second_pass_, "hires-strength", tr("Strength"), 1, 0.01, kUsualHiresStrength);
  for (const auto& [setting, label] : {std::pair("hires-steps", tr("Steps")),
                                       {"hires-guidance", tr("Guidance")},
                                       {"hires-sampler", tr("Sampler")},
                                       {"hires-schedule", tr("Schedule")}})
    second_pass_->add(setting, label, same);
  second_pass_->add("hires-prompt", tr("Prompt"), text_editor(find_setting("hires-prompt"), 2));
  second_pass_->add("hires-negative", tr("Negative"),
                    text_editor(find_setting("hires-negative"), 2));
}

void Controls::add_advanced() {
  const QString own = tr("The model's");
  Form* form = add_form("sampling_fold", tr("Sampling"));
  form->add("sampler", tr("Sampler"), own);
  form->add("schedule", tr("Schedule"), own);
  form->add("profile", tr("Profile"));
  form->add("strength-means", tr("Strength means"), tr("Steps"));
  form->add("reference-size", tr("Reference size"), QString::number(kUsualReferenceSize));
  form->add("prompt-syntax", tr("Prompt syntax"));
  form->add("emphasis", tr("Emphasis"), tr("The profile's"));
  add_number(form, "clip-skip", tr("Clip skip"), 4, 1, 1);
  add_number(form, "guidance-rescale", tr("Rescale"), 1, 0.01);
  add_number(form, "eta", tr("Eta"), 1, 0.01);
  form->add("noise-level", tr("Noise level"), tr("%1, for upscaling").arg(kUsualNoiseLevel));
  add_number(form, "variation-strength", tr("Variation"), 1, 0.01);
  form->add("variation-seed", tr("Variation seed"), tr("Random"));

  const QString as_models = tr("As on the Models page");
  form = add_form("parts_fold", tr("Model parts"));
  form->add("lora", tr("LoRAs"));
  form->add("embedding", tr("Embeddings"));
  form->add("vae", "VAE", as_models);
  form->add("text-encoder", tr("Text encoder"), as_models);
  form->add("refiner", tr("Refiner"), as_models);
  add_number(form, "refiner-start", tr("Refiner start"), 1, 0.01, kUsualRefinerStart);
  form->add_path("interposer", tr("Interposer"), tr("None"), PathEditor::File);
  form->add_path("upscaler", tr("Upscaler"), tr("None"), PathEditor::File, PathEditor::OrName);
  form->add("family", tr("Family"), as_models);
  form->add("prediction", tr("Prediction"), as_models);
  form->add("variant", tr("Variant"), as_models);
  form->add("overlay", tr("Overlays"));
  form->add("overlay-ignore", tr("Overlay ignores"));

  const QString as_settings = tr("As in Settings");
  form = add_form("engine_fold", tr("Engine"));
  add_number(form, "batch", tr("Batch"), 8, 1, 1);
  form->add("tile", tr("UNet tile"));
  form->add("vae-tile", tr("VAE tile"));
  form->add("pin", tr("Pinned"));
  form->add("preview-decoder", tr("Previews"), tr("TAESD, if it is installed"));
  form->add("graphs", tr("Saved graphs"), tr("None"));
  form->add("tuning", tr("Tuning file"), tr("The device's own"));
  for (const auto& [setting, label] : {std::pair("device", tr("Device")),
                                       {"dtype", tr("Precision")},
                                       {"text-dtype", tr("Text dtype")},
                                       {"vae-dtype", tr("VAE dtype")},
                                       {"threads", tr("Threads")},
                                       {"memory-limit", tr("Memory limit")},
                                       {"graph-cache", tr("Graph cache")},
                                       {"untuned", tr("Untuned")},
                                       {"eager", tr("Eager")},
                                       {"eager-unet", tr("Eager UNet")},
                                       {"eager-vae", tr("Eager VAE")}}) {
    form->add(setting, label, as_settings);
  }
}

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
