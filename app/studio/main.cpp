#include <QApplication>
#include <QCommandLineParser>

#include "window/main_window.h"
#include "window/preferences.h"
#include "window/theme.h"

int main(int argc, char** argv) {
  using namespace overpaint;
  const QApplication application(argc, argv);
  QApplication::setApplicationName("overpaint-studio");
  QApplication::setApplicationVersion(OVERPAINT_VERSION);
  apply_theme();

  QCommandLineParser parser;
  parser.setApplicationDescription("Overpaint's desktop studio");
  parser.addHelpOption();
  parser.addVersionOption();
  const QCommandLineOption engine(
      "engine", "Start the engine with this, such as \"ssh gpu-box overpaint engine\".", "command");
  parser.addOption(engine);
  parser.addPositionalArgument("picture", "The picture to repaint.", "[picture]");
  parser.process(application);

  Preferences preferences;
  MainWindow window(parser.isSet(engine) ? QProcess::splitCommand(parser.value(engine))
                                         : preferences.engine_command(),
                    preferences);
  if (!parser.positionalArguments().isEmpty()) window.open(parser.positionalArguments().front());
  window.show();
  return QApplication::exec();
}
