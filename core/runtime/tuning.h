#pragma once

#include "base/files.h"
#include "graph/graph.h"

namespace overpaint {

class Backend;

/// The kernels that were found fastest on one device, by `dispatch_name`.
class Tuning {
 public:
  static constexpr int kVersion = 1;

  struct Record {
    std::string kernel;
    /// The back end's conditions at the time. Under others, the record is stale.
    std::string conditions;
    /// Of each kernel that was tried and found right.
    std::map<std::string, double> seconds;
  };

  static fs::path usual_file(const Backend& backend);

  /// Throws InputError.
  static Tuning read(const fs::path& path);
  /// Adds a record to what the file holds by now.
  static void save(const fs::path& path, const std::string& dispatch, const Record& record);

  /// Null if there is none, or it is stale.
  const Record* find(const Graph& graph, const Node& node, const Backend& backend) const;

 private:
  std::map<std::string, Record> records_;
};

}  // namespace overpaint
