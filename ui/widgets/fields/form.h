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

  template <std::derived_from<Editor> Kind>
  Kind* add(const char* setting, const QString& label, Kind* editor) {
    add_editor(setting, label, editor);
    return editor;
  }
  Editor* add(const char* setting, const QString& label, const QString& unset = tr("Automatic"));
  Editor* add_path(const char* setting, const QString& label, const QString& unset,
                   PathEditor::Kind kind, PathEditor::Names names = PathEditor::NoNames) {
    return add(setting, label, new PathEditor(find_setting(setting), unset, kind, names));
  }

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
  void add_editor(const char* setting, const QString& label, Editor* editor);

  QString prefix_;
  std::map<std::string, Editor*> editors_;
};

}  // namespace overpaint
