#include "window/preferences.h"

#include <QProcess>

#include "base/system.h"

namespace overpaint {

Preferences::Preferences() : settings_("overpaint", "studio") {
  if (!settings_.contains("version")) settings_.setValue("version", kVersion);
}

QStringList Preferences::engine_command() const {
  // QSettings reads an unquoted value with commas as a list.
  const QString command = settings_.value("engine").toStringList().join(',');
  if (!command.isEmpty()) return QProcess::splitCommand(command);
  return {QString::fromStdString(executable_folder() / "overpaint"), "engine"};
}

}  // namespace overpaint
