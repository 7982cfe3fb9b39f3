#pragma once

#include <yaml-cpp/yaml.h>

#include "base/errors.h"
#include "base/files.h"
#include "base/numbers.h"

namespace overpaint {

/// Parses the file and returns the result of `read`. A YAML error becomes an InputError.
template <class Read>
auto read_yaml(const fs::path& path, const Read& read) try {
  return read(YAML::Load(read_file(path, kMebibyte)));
} catch (const YAML::Exception& error) {
  throw InputError("The YAML in ", path, " is not valid: ", error.what(), ".");
}

}  // namespace overpaint
