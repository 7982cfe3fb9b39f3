#pragma once

#include <QFormLayout>

#include "widgets/fields/editor.h"

namespace overpaint {

/// Labelled editors, which together give an object of settings.
class Form : public QWidget {
  Q_OBJECT

 public:
  /// An editor's object name is its setting's, after `prefix`.
  explicit Form(QString prefix = {});

  /// Without a label, the editor takes the whole width.
  template <std::derived_from<Editor> Kind>
  Kind* add(const char* setting, const QString& label, Kind* editor) {
    add_editor(setting, label, editor);
    return editor;
  }
  Editor* add(const char* setting, const QString& label, const QString& unset = tr("Automatic"));

  /// Those that are set.
  Json values() const;
  /// What `values` lacks becomes unset.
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
