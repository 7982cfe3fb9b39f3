#pragma once

#include <QFormLayout>

#include "widgets/fields/path_editor.h"

namespace overpaint {

/// Labelled editors, which together give an object of settings.
class Form : public QWidget {
  Q_OBJECT

 public:
  /// An editor's object name is its setting's, after `prefix`.
  explicit Form(QString prefix = {});

  /// An editor, or the placeholder of a plain one.
  using Field = std::variant<QString, Editor*>;

  /// Adds a row. Without a label, it has the setting's title.
  template <std::derived_from<Editor> Kind>
  Kind* add(const char* setting, Kind* editor, const QString& label = {}) {
    add_editor(setting, label, editor);
    return editor;
  }
  /// `unset` is the placeholder.
  Editor* add(const char* setting, const QString& unset = tr("Automatic"),
              const QString& label = {});
  Editor* add_path(const char* setting, const QString& unset, PathEditor::Kind kind,
                   const QString& label = {}) {
    return add(setting, new PathEditor(find_setting(setting), unset, kind), label);
  }
  /// Adds a row for each setting of the group. One that `fields` does not name gets a plain editor
  /// with the placeholder `unset`, and one whose editor is null gets no row.
  void add_group(FormGroup group, const QString& unset,
                 const std::map<std::string_view, Field>& fields = {});

  void add_heading(const QString& text);

  /// The problem of the first invalid row that is shown and enabled; empty if there is none.
  QString problem() const;
  /// The values that are set, including those of hidden rows.
  Json values() const;
  Json shown_values() const;
  /// Hides the rows of all other settings, and keeps their values. Returns false if no row is left.
  bool show_only(const std::function<bool(const std::string& setting)>& is_shown);
  /// Settings that `values` lacks become unset.
  void set_values(const Json& values);
  /// Greys out the editor and its label.
  void set_enabled(Editor* editor, bool enabled);

  QFormLayout* const rows;

 Q_SIGNALS:
  void changed();
  void committed();

 private:
  void add_editor(std::string_view setting, const QString& label, Editor* editor);

  QString prefix_;
  std::map<std::string, Editor*> editors_;
};

}  // namespace overpaint
