#pragma once

#include "base/files.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Receives a message about a part of the input that is left out.
using Notify = std::function<void(const std::string&)>;

struct TableRow {
  /// The row's two cells of interest. Each is unset if the row lacks it.
  std::optional<std::string> caption;
  std::optional<std::string> picture;
  /// Why the row cannot be read; empty if it can.
  std::string problem;
  std::function<std::string()> place;
};

/// True if the path has the extension of a CSV, TSV or JSONL file.
bool is_table(const fs::path& path);

/// Visits each row that is not blank. Columns that the request does not name are looked for under
/// their usual names. Throws InputError.
void each_table_row(const fs::path& path, const EmbedRequest& request,
                    const std::function<void(const TableRow&)>& visit, const Notify& notify);

}  // namespace overpaint
