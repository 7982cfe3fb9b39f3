// What the input and the result have in common.
#pragma once

#include <QAction>
#include <QLabel>

#include "widgets/picture_view.h"

namespace overpaint {

QAction* make_action(QObject* parent, const QString& name, const QString& text,
                     const QKeySequence& shortcut, const QString& help);

/// Fills `column` with a title and a button for each action, then the view, then its caption.
void lay_out_picture_column(QWidget* column, const QString& title, const QList<QAction*>& actions,
                            PictureView* view, QLabel* caption);

}  // namespace overpaint
