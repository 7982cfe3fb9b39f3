#pragma once

#include <QWidget>
#include <nlohmann/json.hpp>

#include "settings/settings.h"

class QLabel;
class QLineEdit;

namespace overpaint {

/// Edits one setting. Its value is what the user gave, which may be invalid, or null while it is
/// unset.
class Editor : public QWidget {
  Q_OBJECT

 public:
  virtual Json value() const = 0;
  virtual void set_value(const Json& value) = 0;
  /// Why the value is invalid, as the editor shows it; empty if it is valid.
  QString problem() const;
  /// The part that holds the value.
  QWidget* field() const { return field_; }

 Q_SIGNALS:
  void changed();
  /// The user has finished a change, and is not in the middle of typing it.
  void committed();

 protected:
  /// The wheel scrolls past a part that does not have the focus, and changes nothing.
  bool eventFilter(QObject* part, QEvent* event) override;
  /// Lays the parts out in a row. The `main` one gets the setting's name.
  void assemble(const Setting& setting, QWidget* main, const QList<QWidget*>& parts);
  /// Formats a value as a user would type it.
  static QString typed_text(const Json& value);

 private:
  void validate(const Setting& setting);

  QWidget* field_ = nullptr;
  QLabel* problem_ = nullptr;
};

/// The base of editors whose value is one line of text.
class LineEditor : public Editor {
 public:
  Json value() const override;
  /// Unlike QLineEdit::setText, this lets Undo in the field bring back what was there.
  void set_value(const Json& value) override;

 protected:
  /// `unset` is the placeholder.
  explicit LineEditor(const QString& unset);

  QLineEdit* const line_;
};

/// A setting's choices, with the first few numbers in place of an N.
QStringList choices_of(const Setting& setting);

/// The choice that has this name or title, in any case.
std::optional<QString> choice_named(const Setting& setting, const QString& text);

/// Returns the label of a choice, such as "DPM++ 2M" for "dpmpp_2m".
QString title_of_choice(const QString& choice);

/// Makes a combo box, a check box or a text field, by the setting's type. `unset` is the
/// placeholder.
Editor* plain_editor(const Setting& setting, const QString& unset);

/// Makes an editor of several lines, for one text or for a list with an entry on each line.
Editor* text_editor(const Setting& setting, int lines);

}  // namespace overpaint
