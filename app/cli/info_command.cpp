#include <iostream>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "cli/commands.h"
#include "media/provenance.h"

namespace overpaint {

void info_command(const Arguments& arguments, Console&) {
  const Json info = describe_picture(read_picture_file(arguments.name));
  if (arguments.json) return print_json(info);
  std::cout << shown(info["size"])
            << (info["tool"].is_null() ? ", with no settings" : ", made by " + shown(info["tool"]))
            << '\n';
  for (const auto& [name, value] : info["settings"].items()) {
    std::cout << "  " << name << ": " << shown(value) << '\n';
  }
  if (!info["not_honoured"].empty()) std::cout << "Overpaint cannot follow:\n";
  for (const Json& entry : info["not_honoured"]) std::cout << "  " << shown(entry) << '\n';
}

}  // namespace overpaint
