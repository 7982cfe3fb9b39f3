// The man page, the reference of settings and the shell's completion, all made from declarations.
#pragma once

#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace overpaint {

struct Setting;

/// What stands for a setting's value in help, such as "WxH" or "0..1".
std::string placeholder(const Setting& setting);

std::string man_page(const CLI::App& app);
/// The text of docs/settings.md.
std::string settings_reference(const CLI::App& app);
std::string bash_completion(const CLI::App& app);

}  // namespace overpaint
