#pragma once

#include <QWidget>
#include <functional>

namespace overpaint {

using PathTaker = std::function<void(const QString&)>;

/// Opens a dialog at `place`, a folder or a file, and calls `chosen` unless it is cancelled. A name
/// without a suffix gets that of the chosen filter.
void ask_where_to_save(QWidget* parent, const QString& title, const QString& place,
                       const QString& filters, const PathTaker& chosen);

/// Calls `confirmed` at once if there is no such file, and otherwise if the user agrees.
void confirm_replacing(QWidget* parent, const QString& path, const PathTaker& confirmed);

}  // namespace overpaint
