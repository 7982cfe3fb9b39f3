#include <QFile>
#include <QGuiApplication>
#include <iostream>

#include "base/errors.h"
#include "cli/arguments.h"

int main(int argc, char** argv) {
  using namespace overpaint;
  Console console;
  int no_arguments = 1;
  // The labels of a comparison grid need fonts, though no display.
  const bool needs_fonts = argc > 1 && argv[1] == std::string_view("run");
  if (needs_fonts) qputenv("QT_QPA_PLATFORM", "offscreen");
  if (needs_fonts) qunsetenv("QT_QPA_PLATFORMTHEME");
  // The fontconfig of the add-on for servers would look for its settings in another folder.
  constexpr const char* kFontSettings = "/etc/fonts/fonts.conf";
  if (needs_fonts && !qEnvironmentVariableIsSet("FONTCONFIG_FILE") && QFile::exists(kFontSettings))
    qputenv("FONTCONFIG_FILE", kFontSettings);
  const std::unique_ptr<QCoreApplication> application =
      needs_fonts ? std::make_unique<QGuiApplication>(no_arguments, argv)
                  : std::make_unique<QCoreApplication>(no_arguments, argv);
  try {
    run_command_line(argc, argv, console);
    if (!std::cout.flush()) throw Error("The result could not be written to standard output.");
    return 0;
  } catch (const std::exception& error) {
    console.print(explain(error));
    return dynamic_cast<const InputError*>(&error) ? 2 : 1;
  }
}
