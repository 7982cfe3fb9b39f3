#pragma once

#include "cli/console.h"

namespace overpaint {

/// Parses the command line and runs the command that it names. A wrong call throws InputError.
void run_command_line(int argc, char** argv, Console& console);

}  // namespace overpaint
