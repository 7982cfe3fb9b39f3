#include "embed/records.h"

#include <algorithm>

#include "base/strings.h"

namespace overpaint {

const std::string* RecordReader::line(size_t offset) {
  while (ahead_.size() <= offset) {
    std::optional<std::string> next = lines_.next();
    if (!next) return nullptr;
    ahead_.push_back(std::move(*next));
  }
  return &ahead_[offset];
}

TableRecord RecordReader::record(size_t offset, char separator, size_t width) {
  TableRecord record;
  for (Position at{offset, 0}; at.column <= line(at.line)->size(); ++at.column) {
    const Position plain_end = end_of_cell(at, separator);
    record.cells.push_back(line(at.line)->substr(at.column, plain_end.column - at.column));
    const std::string& cell = record.cells.back();
    const std::optional<Position> quoted_end =
        trimmed(cell).starts_with('"')
            ? unquote_last_cell(record, {at.line, at.column + cell.find('"')}, separator, width)
            : std::nullopt;
    at = quoted_end.value_or(plain_end);
    record.line_count = at.line - offset + 1;
  }
  return record;
}

void RecordReader::advance(size_t line_count) {
  ahead_.erase(ahead_.begin(), ahead_.begin() + static_cast<ptrdiff_t>(line_count));
  line_number_ += static_cast<int64_t>(line_count);
}

std::string RecordReader::place() const { return str("Line ", line_number_, " of ", path_); }

RecordReader::Position RecordReader::end_of_cell(Position from, char separator) {
  const std::string& text = *line(from.line);
  return {from.line, std::min(text.find(separator, from.column), text.size())};
}

std::optional<RecordReader::Position> RecordReader::unquote_last_cell(TableRecord& record,
                                                                      Position opening,
                                                                      char separator,
                                                                      size_t width) {
  const bool has_tabs = separator == '\t';
  std::string inside;
  const std::optional<Position> closing = find_closing_quote(opening, inside);
  const bool is_one_line = closing && closing->line == opening.line;
  const Position end = end_of_cell(closing.value_or(opening), separator);
  const bool closes_at_end =
      closing && line(end.line)->find_first_not_of(' ', closing->column + 1) >= end.column;
  if (!closes_at_end) {
    record.has_open_quote |= !has_tabs && !is_one_line;
    return std::nullopt;
  }
  // An opening quote in one row and an inch mark in a later one can look like one quoted cell.
  const bool has_separator = inside.find(separator) != std::string::npos;
  const bool may_be_rows = (!is_one_line || has_separator) && record.cells.size() <= width &&
                           are_whole_rows(opening.line, end.line, separator, width);
  if (may_be_rows && has_tabs && width > 1) return std::nullopt;
  record.is_ambiguous |= !is_one_line && (may_be_rows || (has_tabs && has_separator));
  record.cells.back() = std::move(inside);
  return end;
}

std::optional<RecordReader::Position> RecordReader::find_closing_quote(Position opening,
                                                                       std::string& text) {
  Position at{opening.line, opening.column + 1};
  while (line(at.line) && text.size() <= LineReader::kMaxLineBytes) {
    const std::string& current = *line(at.line);
    const size_t mark = current.find('"', at.column);
    text.append(current, at.column, mark - at.column);
    if (mark == std::string::npos) {
      text += '\n';
      at = {at.line + 1, 0};
    } else if (current[mark + 1] == '"') {
      text += '"';
      at.column = mark + 2;
    } else {
      return Position{at.line, mark};
    }
  }
  return std::nullopt;
}

bool RecordReader::are_whole_rows(size_t first, size_t last, char separator, size_t width) {
  const auto is_whole = [&](size_t offset) {
    return static_cast<size_t>(std::ranges::count(*line(offset), separator)) + 1 == width;
  };
  return is_whole(first) && is_whole(last);
}

}  // namespace overpaint
