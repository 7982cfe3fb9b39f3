#include "base/files.h"

#include <QFileInfo>
#include <QSaveFile>

#include "base/errors.h"
#include "base/system.h"

namespace overpaint {

std::string read_file(const fs::path& path, int64_t limit) {
  const ReadOnlyFile file(path);
  if (file.size() > limit) {
    throw InputError("The file ", path, " holds ", bytes_text(file.size()), ", over the limit of ",
                     bytes_text(limit), ".");
  }
  std::string bytes(file.size(), '\0');
  file.read(0, bytes.data(), file.size());
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  QSaveFile file(QFile::decodeName(path.c_str()));
  if (!file.open(QIODevice::WriteOnly) ||
      file.write(bytes.data(), std::ssize(bytes)) != std::ssize(bytes) || !file.commit()) {
    throw Error("Cannot write ", path, ": ", file.errorString().toStdString(), ".");
  }
}

void check_writable(const fs::path& path) {
  const fs::path folder = fs::absolute(path).parent_path();
  if (!QFileInfo(folder).isDir()) {
    throw InputError("Cannot write ", path, ": the folder ", folder, " does not exist.");
  }
  if (QFileInfo(path).isDir()) throw InputError("Cannot write ", path, ": it is a folder.");
  QSaveFile trial(QFile::decodeName(path.c_str()));
  if (!trial.open(QIODevice::WriteOnly)) {
    throw InputError("Cannot write ", path, ": ", trial.errorString().toStdString(), ".");
  }
}

fs::path resource_folder() { return executable_folder().parent_path() / "share" / "overpaint"; }

}  // namespace overpaint
