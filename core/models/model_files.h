#pragma once

#include <optional>
#include <vector>

#include "base/files.h"

namespace overpaint {

/// The files of a model, in a folder or on the hub.
class ModelFiles {
 public:
  virtual ~ModelFiles() = default;

  /// The local path of the first of `names` that exists, fetched if need be.
  virtual std::optional<fs::path> find(const std::vector<std::string>& names) = 0;

  /// True if files have to be downloaded, which makes the smaller fp16 variants the better choice.
  virtual bool is_remote() const = 0;

  /// Like `find`, but throws if there is none.
  fs::path require(const std::vector<std::string>& names) {
    const std::optional<fs::path> path = find(names);
    if (!path) report_missing(names.front());
    return *path;
  }

 protected:
  [[noreturn]] virtual void report_missing(const std::string& name) const = 0;
};

class FolderFiles : public ModelFiles {
 public:
  explicit FolderFiles(fs::path folder) : folder_(std::move(folder)) {}

  std::optional<fs::path> find(const std::vector<std::string>& names) override;
  bool is_remote() const override { return false; }

 protected:
  [[noreturn]] void report_missing(const std::string& name) const override;

 private:
  fs::path folder_;
};

/// Throws InputError unless `name` is a relative path without "..".
void check_stays_inside(const std::string& name);

}  // namespace overpaint
