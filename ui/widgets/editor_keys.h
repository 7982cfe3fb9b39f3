#pragma once

#include <QMainWindow>

namespace overpaint {

/// Decides who gets a key while the focus is in a field. A field that takes text keeps typing,
/// Undo, Redo, Paste and deleting a word. Any other shortcut of the menus is the window's, and
/// never changes a field, even while its action is disabled.
///
/// Left to Qt, this differs with the kind of field and the desktop: on X11, Ctrl+U, Ctrl+K and
/// Ctrl+D delete text in some fields, and Ctrl+Del is a shortcut in all of them.
class EditorKeys : public QObject {
 public:
  explicit EditorKeys(QMainWindow& window);

 protected:
  bool eventFilter(QObject* receiver, QEvent* event) override;

 private:
  bool is_shortcut(const QKeyEvent& key) const;

  QMainWindow& window_;
};

/// Makes the focused spin box accept what was typed, as it would on losing the focus.
void commit_typed_number();

/// A widget with this property gets Paste while it has the focus, although it is no text field.
constexpr const char* kTakesPaste = "takes_paste";

}  // namespace overpaint
