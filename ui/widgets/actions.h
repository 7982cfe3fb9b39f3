#pragma once

#include <QAction>
#include <QHBoxLayout>
#include <QToolButton>

namespace overpaint {

/// Makes an action, with the icon of the same name if there is one.
QAction* make_action(QObject* parent, const QString& name, const QString& text,
                     const QKeySequence& shortcut, const QString& help);

template <class Triggered>
QAction* make_action(QObject* parent, const QString& name, const QString& text,
                     const QKeySequence& shortcut, const QString& help, Triggered triggered) {
  QAction* action = make_action(parent, name, text, shortcut, help);
  QObject::connect(action, &QAction::triggered, parent, std::move(triggered));
  return action;
}

QAction* checkable(QAction* action);

/// Gives the action a short text for its buttons.
QAction* labelled(QAction* action, const QString& label);

/// Makes a button that has the action's object name.
QToolButton* tool_button(QAction* action, Qt::ToolButtonStyle style = Qt::ToolButtonIconOnly);

/// The same with a frame, and with the action's text and any icon.
QToolButton* text_button(QAction* action);

/// A null action stands for a gap.
QBoxLayout* tool_row(const QList<QAction*>& actions,
                     QBoxLayout::Direction direction = QBoxLayout::LeftToRight);

/// Buttons with their labels under their icons, in rows of `columns`.
QLayout* labelled_buttons(const QList<QAction*>& actions, int columns);

}  // namespace overpaint
