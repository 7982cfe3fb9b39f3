#pragma once

#include <QString>

class QWidget;

namespace overpaint {

/// Opens a page of the manual, such as "studio.md", in a window of its own.
void show_manual(QWidget* parent, const QString& page);

void show_about(QWidget* parent);

}  // namespace overpaint
