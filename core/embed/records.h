// Splits the lines of a CSV or TSV file into cells.
#pragma once

#include <deque>

#include "base/lines.h"
#include "settings/request.h"

namespace overpaint {

/// One row of a table. It spans several lines if a quoted cell has line breaks.
struct TableRecord {
  Texts cells;
  size_t line_count = 1;
  /// True if a quote is not closed, in which case the cells are those of the first line.
  bool has_open_quote = false;
  /// True if the row's lines could also be read as separate rows.
  bool is_ambiguous = false;
};

/// Reads rows with lookahead, since only a quote's end shows whether it encloses a cell.
///
/// A cell is quoted if it starts and ends with a quotation mark, and has any marks inside it
/// doubled. Other quotation marks are ordinary text, except one that starts a cell of a CSV file
/// and has no partner on its line: that sets `has_open_quote`.
class RecordReader {
 public:
  explicit RecordReader(const fs::path& path) : path_(path), lines_(path) {}

  /// Returns the line that is `offset` lines after the current one, or null beyond the end.
  const std::string* line(size_t offset = 0);
  /// Parses the row that starts at that line, which must exist. `width` is the header's, or 0.
  TableRecord record(size_t offset, char separator, size_t width);
  void advance(size_t line_count);

  /// Names the current line, for messages: Line 3 of "table.csv".
  std::string place() const;

 private:
  struct Position {
    size_t line = 0;
    size_t column = 0;
  };

  /// Returns the position of the next separator, or of the end of the line.
  Position end_of_cell(Position from, char separator);
  /// If the mark at `opening` starts a quoted cell, stores its text in the record's last cell and
  /// returns where the cell ends.
  std::optional<Position> unquote_last_cell(TableRecord& record, Position opening, char separator,
                                            size_t width);
  /// Finds the quotation mark that closes the one at `opening`, and appends the text between them.
  std::optional<Position> find_closing_quote(Position opening, std::string& text);
  /// True if both lines have `width` cells when quotation marks are read as ordinary text.
  bool are_whole_rows(size_t first, size_t last, char separator, size_t width);

  fs::path path_;
  LineReader lines_;
  std::deque<std::string> ahead_;
  int64_t line_number_ = 1;
};

}  // namespace overpaint
