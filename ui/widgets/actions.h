#pragma once

#include <QAction>
#include <QHBoxLayout>
#include <QToolButton>

namespace overpaint {

/// Its icon is the one of its name, if there is one.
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

/// It has the action's name.
QToolButton* tool_button(QAction* action, Qt::ToolButtonStyle style = Qt::ToolButtonIconOnly);

/// A null action stands for a gap.
QBoxLayout* tool_row(const QList<QAction*>& actions,
                     QBoxLayout::Direction direction = QBoxLayout::LeftToRight);

}  // namespace overpaint
