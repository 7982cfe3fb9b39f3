#include <QApplication>
#include <QCommandLineParser>
#include <QLibraryInfo>
#include <QTranslator>
#include <csignal>
#include <iostream>

#include "base/errors.h"
#include "base/system.h"
#include "base/version.h"
#include "state/store/preferences.h"
#include "widgets/theme.h"
#include "window/main_window.h"
#include "window/single_studio.h"

namespace {

/// Loads Qt's and the studio's own texts in the user's language, if they are installed.
void install_translations() {
  for (const auto& [name, folder] :
       {std::pair("qtbase", QLibraryInfo::path(QLibraryInfo::TranslationsPath)),
        {"overpaint", QString::fromStdString(overpaint::data_folder() / "translations")}}) {
    auto* translator = new QTranslator(qApp);
    if (translator->load(QLocale(), name, "_", folder)) QApplication::installTranslator(translator);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace overpaint;
  // A write beyond the limit on file size is to fail with an error, and not to kill the studio.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef OVERPAINT_BUNDLES_QT
  // The desktop's theme plugins suit only its own Qt, so its portal gives the file dialogs.
  if (!qEnvironmentVariableIsSet("QT_QPA_PLATFORMTHEME"))
    qputenv("QT_QPA_PLATFORMTHEME", "xdgdesktopportal");
#endif
  const QApplication application(argc, argv);
  QApplication::setApplicationName("overpaint-studio");
  QApplication::setApplicationVersion(QString::fromStdString(version_text()));
  QApplication::setDesktopFileName("io.overpaint.Overpaint");
  QApplication::setWindowIcon(QIcon(QString::fromStdString(resource_folder() / "icon.svg")));

  install_translations();

  QCommandLineParser parser;
  parser.setApplicationDescription("Overpaint's desktop studio");
  parser.addHelpOption();
  parser.addVersionOption();
  const QCommandLineOption engine(
      "engine", "Start the engine with this, such as \"ssh gpu-box overpaint engine\".", "command");
  parser.addOption(engine);
  parser.addPositionalArgument("file", "A picture or a project to open.", "[file]");
  parser.process(application);
  const QString file = parser.positionalArguments().value(0);

  const SingleStudio single;
  if (!single.is_first()) {
    if (SingleStudio::hand_over(file)) return 0;
    throw Error("Another studio has the lock in ", data_folder(), ", and does not answer.");
  }
  Preferences preferences;
  apply_theme(preferences.is_light());
  EngineClient client(parser.isSet(engine) ? QProcess::splitCommand(parser.value(engine))
                                           : preferences.engine_command());
  MainWindow window(client, preferences);
  QObject::connect(&single, &SingleStudio::summoned, &window, [&](const QString& path) {
    if (!path.isEmpty()) window.open(path);
    window.setWindowState(window.windowState() & ~Qt::WindowMinimized);
    window.raise();
    window.activateWindow();
  });
  if (!file.isEmpty()) window.open(file);
  window.show();
  return QApplication::exec();
} catch (const std::exception& error) {
  std::cerr << overpaint::explain(error) << '\n';
  return 1;
}
