#include "widgets/fields/path_editor.h"

#include "base/files.h"
#include "widgets/parts.h"

namespace overpaint {

PathEditor::PathEditor(const Setting& setting, const QString& unset, Kind kind, Names names)
    : LineEditor(unset), names_(names) {
  QList<QWidget*> parts{line_};
  for (const bool is_folder : {false, true}) {
    if (kind == (is_folder ? File : Folder)) continue;
    const QString help = is_folder ? tr("Choose a folder") : tr("Choose a file");
    parts.append(button(
        text_of(setting.name) + (is_folder ? "_folder" : "_file"),
        is_folder ? tr("Folder…") : tr("File…"), help, [=, this] {
          choose_path(this, help, is_folder ? QFileDialog::Directory : QFileDialog::ExistingFile,
                      [this](const QString& path) {
                        set_value(path.toStdString());
                        Q_EMIT committed();
                      });
        }));
  }
  assemble(setting, line_, parts);
}

Json PathEditor::value() const {
  const QString path = text_of(expand_home(line_->text().trimmed().toStdString()));
  if (path.isEmpty()) return {};
  if (names_ == OrName && !QFileInfo::exists(path)) return path.toStdString();
  // The path is made absolute, because a queued job may be resumed from another working directory.
  return QDir::current().absoluteFilePath(path).toStdString();
}

}  // namespace overpaint
