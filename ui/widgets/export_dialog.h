#pragma once

#include <QWidget>
#include <functional>

namespace overpaint {

class Preferences;

/// Opens a dialog in the folder of the last export, and calls `chosen` unless it is cancelled. The
/// first filter is PNG's, and a name without a suffix gets that of the chosen filter.
void ask_where_to_export(QWidget* parent, const QString& title, const QString& filters,
                         const QString& name, Preferences& preferences,
                         const std::function<void(const QString&)>& chosen);

}  // namespace overpaint
