// The man page and the shell's completion, both made from the commands' own declarations.
#pragma once

#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace overpaint {

std::string man_page(const CLI::App& app);
std::string bash_completion(const CLI::App& app);

}  // namespace overpaint
