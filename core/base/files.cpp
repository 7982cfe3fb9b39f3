#include "base/files.h"

#include <QDir>
#include <QStandardPaths>

#include "base/atomic_file.h"
#include "base/errors.h"
#include "base/system.h"

namespace overpaint {
namespace {

fs::path overpaint_folder_in(QStandardPaths::StandardLocation place) {
  return fs::path(QStandardPaths::writableLocation(place).toStdString()) / "overpaint";
}

}  // namespace

std::string read_file(const fs::path& path, int64_t limit) {
  const ReadOnlyFile file(path);
  if (file.size() > limit) {
    throw InputError("The file ", path, " holds ", bytes_text(file.size()), ", over the limit of ",
                     bytes_text(limit), ".");
  }
  return file.head(file.size());
}

void write_file(const fs::path& path, std::string_view bytes) {
  write_file(path, [&](const ByteSink& write) { write(bytes); });
}

void write_file(const fs::path& path, const std::function<void(const ByteSink&)>& produce) {
  AtomicFile file(path);
  produce([&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

std::string expand_home(const std::string& path) {
  return path == "~" || path.starts_with("~/") ? QDir::homePath().toStdString() + path.substr(1)
                                               : path;
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError("Cannot make the folder ", path, ": ", error.message(), ".");
}

fs::path nearest_existing(const fs::path& path) {
  fs::path nearest = fs::absolute(path);
  for (std::error_code ignored; !fs::exists(nearest, ignored) && nearest.has_relative_path();)
    nearest = nearest.parent_path();
  return nearest;
}

std::string file_stamp(const fs::path& path) {
  std::error_code error;
  const auto changed = fs::last_write_time(path, error).time_since_epoch().count();
  const uintmax_t size = fs::file_size(path, error);
  return error ? "" : std::to_string(size) + "@" + std::to_string(changed);
}

void check_writable(const fs::path& path) {
  const fs::path folder = fs::absolute(path).parent_path();
  if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
    throw InputError("Cannot write ", path, ": the folder ", folder, " does not exist.");
  }
  try {
    const AtomicFile trial(path);
  } catch (const Error& error) {
    throw InputError(error.what());
  }
}

fs::path resource_folder() { return executable_folder().parent_path() / "share" / "overpaint"; }

fs::path config_folder() { return overpaint_folder_in(QStandardPaths::GenericConfigLocation); }
fs::path data_folder() { return overpaint_folder_in(QStandardPaths::GenericDataLocation); }
fs::path cache_folder() { return overpaint_folder_in(QStandardPaths::GenericCacheLocation); }

}  // namespace overpaint
