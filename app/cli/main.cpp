#include <QCoreApplication>
#include <iostream>

#include "base/errors.h"
#include "cli/arguments.h"

int main(int argc, char** argv) {
  using namespace overpaint;
  Console console;
  int no_arguments = 1;
  const QCoreApplication application(no_arguments, argv);
  try {
    run_command_line(argc, argv, console);
    if (!std::cout.flush()) throw Error("The result could not be written to standard output.");
    return 0;
  } catch (const std::exception& error) {
    console.print(explain(error));
    return dynamic_cast<const InputError*>(&error) ? 2 : 1;
  }
}
