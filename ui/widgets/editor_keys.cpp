#include "widgets/editor_keys.h"

#include <QAbstractSpinBox>
#include <QApplication>
#include <QKeyEvent>
#include <QMenu>
#include <QMenuBar>

namespace overpaint {
namespace {

bool has_control_or_alt(const QKeyEvent& key) {
  return key.modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier);
}

bool is_editing_key(const QKeyEvent& key) {
  const bool is_typing =
      !has_control_or_alt(key) && !key.text().isEmpty() && key.text().front().isPrint();
  return is_typing || key.matches(QKeySequence::Undo) || key.matches(QKeySequence::Redo) ||
         key.matches(QKeySequence::Paste) || key.matches(QKeySequence::DeleteEndOfWord);
}

}  // namespace

EditorKeys::EditorKeys(QMainWindow& window) : QObject(&window), window_(window) {
  QCoreApplication::instance()->installEventFilter(this);
}

bool EditorKeys::eventFilter(QObject* receiver, QEvent* event) {
  // Qt offers each key to the field as an override, then to the shortcuts, and then as a key press.
  const bool is_override = event->type() == QEvent::ShortcutOverride;
  if (!is_override && event->type() != QEvent::KeyPress) return false;
  const auto* field = qobject_cast<QWidget*>(receiver);
  if (!field || field->window() != &window_) return false;
  const auto& key = static_cast<QKeyEvent&>(*event);
  const bool takes_text = field->testAttribute(Qt::WA_InputMethodEnabled);
  if (takes_text && is_editing_key(key)) {
    if (is_override) event->accept();
    return is_override;
  }
  if (field->property(kTakesPaste).toBool() && key.matches(QKeySequence::Paste)) return false;
  if (!has_control_or_alt(key) || !is_shortcut(key)) return false;
  commit_typed_number();
  event->setAccepted(!is_override);
  return true;
}

bool EditorKeys::is_shortcut(const QKeyEvent& key) const {
  const QKeySequence pressed(
      QKeyCombination(key.modifiers() & ~Qt::KeypadModifier, static_cast<Qt::Key>(key.key())));
  for (const QAction* title : window_.menuBar()->actions()) {
    for (const QAction* action : title->menu()->actions()) {
      if (action->shortcuts().contains(pressed)) return true;
    }
  }
  return false;
}

void commit_typed_number() {
  auto* box = qobject_cast<QAbstractSpinBox*>(QApplication::focusWidget());
  if (box && !box->keyboardTracking()) box->interpretText();
}

}  // namespace overpaint
