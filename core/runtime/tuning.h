#pragma once

#include "backend/target.h"
#include "base/files.h"
#include "graph/graph.h"

namespace overpaint {

class Backend;

/// A tuned op's key in tuning files, such as "conv 3x3 2x64x64x320 to 320, int16".
std::string dispatch_name(const Graph& graph, const Node& node, Precision precision);

/// The kernels that were found fastest on one device, by `dispatch_name`.
class Tuning {
 public:
  static constexpr int kVersion = 1;

  struct Record {
    std::string kernel;
    /// Backend::conditions at the time of tuning. If they change, the record is stale.
    std::string conditions;
    /// The time of each kernel that passed its check.
    std::map<std::string, double> seconds;
  };

  static fs::path usual_file(const Backend& backend);

  /// Throws InputError.
  static Tuning read(const fs::path& path);
  /// Reads the file again, adds the record, and writes the file.
  static void save(const fs::path& path, const std::string& dispatch, const Record& record);

  /// The node's record, or null if it has none or the record is stale.
  const Record* find(const Graph& graph, const Node& node, const Backend& backend) const;

 private:
  std::map<std::string, Record> records_;
};

}  // namespace overpaint
