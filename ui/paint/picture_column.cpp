#include "paint/picture_column.h"

#include <QBoxLayout>
#include <QToolButton>

#include "widgets/parts.h"

namespace overpaint {

QAction* make_action(QObject* parent, const QString& name, const QString& text,
                     const QKeySequence& shortcut, const QString& help) {
  auto* action = new QAction(text, parent);
  action->setObjectName(name);
  action->setShortcut(shortcut);
  action->setToolTip(help + " (" + shortcut.toString(QKeySequence::NativeText) + ")");
  action->setIconText(QString(text).remove('&'));
  return action;
}

void lay_out_picture_column(QWidget* column, const QString& title, const QList<QAction*>& actions,
                            PictureView* view, QLabel* caption) {
  view->setAccessibleName(title);
  auto* header = new QHBoxLayout;
  header->addWidget(heading(title), 1);
  for (QAction* action : actions) {
    auto* button = new QToolButton;
    button->setObjectName(action->objectName());
    button->setDefaultAction(action);
    header->addWidget(button);
  }
  // A long caption must not make one column wider or shorter than the other.
  caption->setWordWrap(false);
  caption->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

  auto* layout = new QVBoxLayout(column);
  layout->setContentsMargins({});
  layout->addLayout(header);
  layout->addWidget(view, 1);
  layout->addWidget(caption);
}

}  // namespace overpaint
