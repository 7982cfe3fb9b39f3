#include "models/model_files.h"

#include <algorithm>

#include "base/errors.h"

namespace overpaint {

std::optional<fs::path> FolderFiles::find(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    check_stays_inside(name);
    if (std::error_code ignored; fs::exists(folder_ / name, ignored)) return folder_ / name;
  }
  return std::nullopt;
}

void FolderFiles::report_missing(const std::string& name) const {
  throw InputError("The folder ", folder_, " is not a whole diffusers model: it has no ", name,
                   ".");
}

void check_stays_inside(const std::string& name) {
  const fs::path path = name;
  if (name.empty() || path.is_absolute() ||
      std::find(path.begin(), path.end(), "..") != path.end()) {
    throw InputError("The file name ", path, " leads outside the model's folder.");
  }
}

}  // namespace overpaint
