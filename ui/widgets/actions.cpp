#include "widgets/actions.h"

#include "widgets/icons.h"

namespace overpaint {

QAction* make_action(QObject* parent, const QString& name, const QString& text,
                     const QKeySequence& shortcut, const QString& help) {
  auto* action = new QAction(icon_named(name), text, parent);
  action->setObjectName(name);
  action->setShortcut(shortcut);
  action->setToolTip(
      shortcut.isEmpty() ? help : help + " (" + shortcut.toString(QKeySequence::NativeText) + ")");
  action->setIconText(QString(text).remove('&'));
  action->setIconVisibleInMenu(false);
  return action;
}

QAction* checkable(QAction* action) {
  action->setCheckable(true);
  return action;
}

QToolButton* tool_button(QAction* action, Qt::ToolButtonStyle style) {
  auto* button = new QToolButton;
  button->setObjectName(action->objectName());
  button->setDefaultAction(action);
  button->setToolButtonStyle(style);
  button->setAccessibleName(action->iconText());
  button->setAutoRaise(true);
  button->setIconSize({20, 20});
  return button;
}

QToolButton* text_button(QAction* action) {
  QToolButton* button = tool_button(
      action, action->icon().isNull() ? Qt::ToolButtonTextOnly : Qt::ToolButtonTextBesideIcon);
  button->setAutoRaise(false);
  button->setIconSize({16, 16});
  return button;
}

QBoxLayout* tool_row(const QList<QAction*>& actions, QBoxLayout::Direction direction) {
  auto* row = new QBoxLayout(direction);
  row->setSpacing(1);
  for (QAction* action : actions) {
    if (action) {
      row->addWidget(tool_button(action));
    } else {
      row->addSpacing(8);
    }
  }
  return row;
}

QAction* labelled(QAction* action, const QString& label) {
  action->setIconText(label);
  return action;
}

QLayout* labelled_buttons(const QList<QAction*>& actions, int columns) {
  auto* grid = new QGridLayout;
  grid->setSpacing(0);
  for (int index = 0; QAction * action : actions) {
    QToolButton* button = tool_button(action, Qt::ToolButtonTextUnderIcon);
    button->setIconSize({18, 18});
    button->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    grid->addWidget(button, index / columns, index % columns);
    ++index;
  }
  return grid;
}

}  // namespace overpaint
