#include "widgets/fields/form.h"

namespace overpaint {

Form::Form(QString prefix) : rows(new QFormLayout(this)), prefix_(std::move(prefix)) {
  rows->setContentsMargins({});
  rows->setVerticalSpacing(5);
}

Editor* Form::add(const char* setting, const QString& label, const QString& unset) {
  return add(setting, label, plain_editor(find_setting(setting), unset));
}

void Form::add_editor(const char* setting, const QString& label, Editor* editor) {
  editors_[setting] = editor;
  for (QWidget* part : editor->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
    if (!part->objectName().isEmpty()) part->setObjectName(prefix_ + part->objectName());
  }
  rows->addRow(label, editor);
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
