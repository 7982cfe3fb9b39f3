#include "pages/paint/control_form.h"

#include <QComboBox>

#include "settings/controls.h"
#include "state/setting_texts.h"
#include "state/text.h"
#include "widgets/fields/number_editor.h"
#include "widgets/parts.h"

namespace overpaint {

ControlForm::ControlForm(const std::string& setting)
    : Form(text_of(setting) + '_'), list_(find_setting(setting)) {
  if (setting == "region") {
    add("prompt", text_editor(list_.find_field("prompt"), 2));
    return;
  }
  if (setting == "control") {
    add_choice("preprocess", tr("Preprocessor"), tr("Automatic"));
    add_choice("type", tr("Hint shows"), tr("Automatic"));
  }
  model_ = make_widget<QComboBox>(text_of(setting) + "_file", help_of(list_.find_field("file")));
  model_->setAccessibleName(tr("Model"));
  model_->setFocusPolicy(Qt::StrongFocus);
  model_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  connect(model_, &QComboBox::currentIndexChanged, this, &Form::changed);
  rows->addRow(tr("Model"), model_);
  add_slider("strength", tr("Strength"), 2, 0.01, 1);
  add_slider("start", tr("Start"), 1, 0.01, 0);
  add_slider("end", tr("End"), 1, 0.01, 1);
  if (setting == "control") {
    add_slider("low", tr("Weak edges"), 500, 1, kUsualCannyLow);
    add_slider("high", tr("Strong edges"), 500, 1, kUsualCannyHigh);
    add_name("depth-model", tr("Depth model"), tr("Depth Anything V2 Small"));
    add_choice("mode", tr("Favours"), tr("Neither"));
  } else {
    add_choice("mode", tr("Takes"), tr("Everything"));
    add_name("encoder", tr("Encoder"), tr("One that fits"));
  }
}

void ControlForm::add_choice(const char* field, const QString& label, const QString& unset) {
  add(field, plain_editor(list_.find_field(field), unset), label);
}

/// Half of a name must not be looked up on the hub, so this field counts only once it is entered.
void ControlForm::add_name(const char* field, const QString& label, const QString& unset) {
  Editor* editor = add(field, plain_editor(list_.find_field(field), unset), label);
  disconnect(editor, &Editor::changed, this, &Form::changed);
  connect(editor, &Editor::committed, this, &Form::changed);
}

void ControlForm::add_slider(const char* field, const QString& label, double most, double step,
                             double fallback) {
  add(field, new NumberEditor(list_.find_field(field), most, step, fallback), label);
}

void ControlForm::show_record(const Record& record, const std::vector<ControlModel>& models) {
  const QSignalBlocker blocker(this);
  Json fields = Json::object();
  for (const auto& [name, field] : record.fields) {
    std::visit(
        [&fields, &key = name]<class T>(const T& value) {
          if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>)
            fields[key] = value;
        },
        field);
  }
  fields.erase("file");
  // Setting the same values again would disturb the text that is being typed.
  if (fields != values()) set_values(fields);
  if (model_) show_models(record.value_or<std::string>("file", ""), models);
  const auto preprocessor = record.value_or<std::string>("preprocess", "");
  show_only([&](const std::string& field) {
    if (field == "low" || field == "high") return preprocessor == "canny";
    if (field == "type")
      return fields.contains(field) || preprocessor.empty() || preprocessor == "none" ||
             preprocessor == "drawing";
    return field != "depth-model" || preprocessor == "depth";
  });
}

void ControlForm::show_models(const std::string& file, const std::vector<ControlModel>& models) {
  model_->clear();
  for (const ControlModel& model : models)
    model_->addItem(model.installed ? text_of(model.title)
                                    : tr("%1 (not downloaded)").arg(text_of(model.title)),
                    text_of(model.name));
  if (model_->findData(text_of(file)) < 0)
    model_->addItem(text_of(control_label(file)), text_of(file));
  model_->setCurrentIndex(model_->findData(text_of(file)));
}

Record ControlForm::applied_to(Record record) const {
  std::erase_if(record.fields, [](const auto& field) {
    return !std::holds_alternative<PictureFile>(field.second);
  });
  const Json fields = values();
  for (const auto& [name, value] : fields.items())
    list_.find_field(name).assign_field(record, bare_text(value));
  if (model_) record.fields["file"] = model_->currentData().toString().toStdString();
  return record;
}

}  // namespace overpaint
