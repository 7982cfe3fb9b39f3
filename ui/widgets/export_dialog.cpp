#include "widgets/export_dialog.h"

#include "state/store/preferences.h"
#include "widgets/parts.h"

namespace overpaint {

void ask_where_to_export(QWidget* parent, const QString& title, const QString& filters,
                         const QString& name, Preferences& preferences,
                         const std::function<void(const QString&)>& chosen) {
  const QString folder = preferences.layout("export_folder").toString();
  QFileDialog* dialog =
      save_dialog(parent, title, folder.isEmpty() ? QDir::homePath() : folder, filters, "png");
  dialog->selectFile(name);
  QObject::connect(dialog, &QFileDialog::filterSelected, dialog, [dialog](const QString& filter) {
    dialog->setDefaultSuffix(filter.section("*.", 1, 1).remove(')').trimmed());
  });
  QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                   [chosen, &preferences](const QString& path) {
                     preferences.set_layout("export_folder", QFileInfo(path).path());
                     chosen(path);
                   });
  dialog->open();
}

}  // namespace overpaint
