#include "widgets/export_dialog.h"

#include <QDir>

#include "state/store/preferences.h"
#include "widgets/save_dialog.h"

namespace overpaint {

void ask_where_to_export(QWidget* parent, const QString& title, const QString& filters,
                         const QString& name, Preferences& preferences,
                         const std::function<void(const QString&)>& chosen) {
  const QString folder = preferences.layout("export_folder").toString();
  const QString place = QDir(folder.isEmpty() ? QDir::homePath() : folder).filePath(name);
  ask_where_to_save(parent, title, place, filters, [chosen, &preferences](const QString& path) {
    preferences.set_layout("export_folder", QFileInfo(path).path());
    chosen(path);
  });
}

}  // namespace overpaint
