#include "widgets/fields/form.h"

#include "state/setting_texts.h"
#include "widgets/parts.h"

namespace overpaint {

Form::Form(QString prefix) : rows(new QFormLayout(this)), prefix_(std::move(prefix)) {
  rows->setContentsMargins({});
  rows->setVerticalSpacing(5);
}

Editor* Form::add(const char* setting, const QString& unset, const QString& label) {
  return add(setting, plain_editor(find_setting(setting), unset), label);
}

void Form::add_group(FormGroup group, const QString& unset,
                     const std::map<std::string_view, Field>& fields) {
  for (const Setting* setting : settings_in(group)) {
    const Field field = fields.contains(setting->name) ? fields.at(setting->name) : unset;
    Editor* editor = std::holds_alternative<Editor*>(field)
                         ? std::get<Editor*>(field)
                         : plain_editor(*setting, std::get<QString>(field));
    if (editor) add_editor(setting->name, {}, editor);
  }
}

void Form::add_heading(const QString& text) {
  QLabel* label = heading(text);
  label->setContentsMargins(0, rows->rowCount() == 0 ? 4 : 14, 0, 2);
  rows->addRow(label);
}

QString Form::problem() const {
  for (const auto& [name, editor] : editors_) {
    if (rows->isRowVisible(editor) && editor->isEnabled() && !editor->problem().isEmpty())
      return editor->problem();
  }
  return {};
}

void Form::add_editor(std::string_view setting, const QString& label, Editor* editor) {
  editors_[std::string(setting)] = editor;
  for (QWidget* part : editor->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
    if (!part->objectName().isEmpty()) part->setObjectName(prefix_ + part->objectName());
  }
  const QString title = label.isEmpty() ? title_of(find_setting(setting)) : label;
  editor->field()->setAccessibleName(title);
  rows->addRow(title, editor);
  QWidget* words = rows->labelForField(editor);
  words->setToolTip(editor->toolTip());
  // A common width aligns the forms that are stacked in one column.
  words->setMinimumWidth(fontMetrics().horizontalAdvance("Prompt syntax"));
  connect(editor, &Editor::changed, this, &Form::changed);
  connect(editor, &Editor::committed, this, &Form::committed);
}

Json Form::values() const {
  Json values = Json::object();
  for (const auto& [name, editor] : editors_) {
    if (Json value = editor->value(); !value.is_null()) values[name] = std::move(value);
  }
  return values;
}

Json Form::shown_values() const {
  Json shown = values();
  for (const auto& [name, editor] : editors_) {
    if (!rows->isRowVisible(editor)) shown.erase(name);
  }
  return shown;
}

bool Form::show_only(const std::function<bool(const std::string&)>& is_shown) {
  for (const auto& [name, editor] : editors_) rows->setRowVisible(editor, is_shown(name));
  return std::ranges::any_of(editors_, [&](const auto& entry) { return is_shown(entry.first); });
}

void Form::set_values(const Json& values) {
  for (const auto& [name, editor] : editors_) editor->set_value(values.value(name, Json()));
}

void Form::set_enabled(Editor* editor, bool enabled) {
  editor->setEnabled(enabled);
  rows->labelForField(editor)->setEnabled(enabled);
}

}  // namespace overpaint
