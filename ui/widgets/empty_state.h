#pragma once

#include <QAbstractItemView>
#include <QLabel>

namespace overpaint {

/// While the view has no rows, shows in it what will appear there, and the buttons that lead to
/// that. Returns the label, so that its text can change.
QLabel* show_while_empty(QAbstractItemView* view, const QString& text,
                         const QList<QWidget*>& buttons = {});

}  // namespace overpaint
