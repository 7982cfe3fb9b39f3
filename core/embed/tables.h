#pragma once

#include "base/files.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Takes a sentence on something in the input that is left out.
using Notify = std::function<void(const std::string&)>;

struct TableRow {
  /// Only the columns that were asked for; those that this row lacks are missing.
  std::optional<std::string> caption;
  std::optional<std::string> picture;
  /// Why it cannot be read, if it cannot.
  std::string problem;
  std::function<std::string()> place;
};

/// Whether its name is that of a CSV, TSV or JSONL file.
bool is_table(const fs::path& path);

/// Visits each row that is not blank. Columns that the request does not name are looked for under
/// their usual names. Throws InputError.
void each_table_row(const fs::path& path, const EmbedRequest& request,
                    const std::function<void(const TableRow&)>& visit, const Notify& notify);

}  // namespace overpaint
