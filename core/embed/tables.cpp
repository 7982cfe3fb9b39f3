#include "embed/tables.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/lines.h"

namespace overpaint {
namespace {

using Visit = std::function<void(const TableRow&)>;

/// "File Name" and "file_name" are one column.
std::string bare_name(const std::string& name) {
  std::string bare = lower_case(trimmed(name));
  std::erase_if(bare, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return bare;
}

struct Columns {
  size_t caption = 0;
  std::optional<size_t> picture;

  Columns(const fs::path& path, const Texts& names, const Request& request) {
    const auto find = [&](const std::optional<std::string>& asked, const Texts& usual,
                          bool required) -> std::optional<size_t> {
      for (const std::string& wanted : asked ? Texts{*asked} : usual) {
        auto found = std::ranges::find(names, wanted);
        if (found == names.end()) found = std::ranges::find(names, bare_name(wanted), bare_name);
        if (found != names.end()) return found - names.begin();
      }
      if (!asked && !required) return std::nullopt;
      throw InputError("The table ", path, " has no column named ",
                       asked.value_or(join(usual, " or ")), ", but has ",
                       join(names).substr(0, 400), ".");
    };
    caption = find(request.column, {"caption", "text", "prompt"}, true).value();
    picture = find(request.path_column,
                   {"image_path", "file_name", "image", "path", "file", "filename"}, false);
  }
};

/// Whichever of the usual ones the header has most of, outside quotes.
char separator_of(const std::string& header, char usual) {
  std::map<char, int> counts{{usual, 0}};
  bool quoted = false;
  for (const char letter : header) {
    quoted = quoted != (letter == '"');
    if (!quoted && (letter == ',' || letter == ';' || letter == '\t')) ++counts[letter];
  }
  return std::ranges::max_element(counts, {}, &std::pair<const char, int>::second)->first;
}

/// Reads further lines while a quote is open.
Texts split_record(std::string line, char separator, LineReader& lines) {
  Texts cells(1);
  std::string start;
  bool quoted = false;
  for (size_t at = 0; at < line.size() || quoted; ++at) {
    if (at == line.size()) {
      if (start.empty()) start = lines.place();
      const std::optional<std::string> more = lines.next();
      if (!more || line.size() > LineReader::kMaxLineBytes)
        throw InputError("", start, " opens a quote that is never closed.");
      line += '\n' + *more;
    }
    const char letter = line[at];
    if (letter == '"' && quoted && line[at + 1] == '"') {
      cells.back() += line[++at];
    } else if (letter == '"' && (quoted || trimmed(cells.back()).empty())) {
      quoted = !quoted;
    } else if (letter == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  return cells;
}

void each_csv_row(const fs::path& path, bool has_tabs, const Request& request, const Visit& visit) {
  LineReader lines(path);
  std::optional<Columns> columns;
  char separator = 0;
  size_t width = 0;
  while (const std::optional<std::string> line = lines.next()) {
    if (trimmed(*line).empty()) continue;
    if (!columns && line->size() == 5 && line->starts_with("sep=")) {
      separator = line->back();
      continue;
    }
    if (separator == 0) separator = separator_of(*line, has_tabs ? '\t' : ',');
    Texts cells = split_record(*line, separator, lines);
    while (cells.size() > width && trimmed(cells.back()).empty()) cells.pop_back();
    if (std::ranges::all_of(cells, [](const std::string& cell) { return trimmed(cell).empty(); }) &&
        width != 1)
      continue;
    if (!columns) {
      columns.emplace(path, cells, request);
      width = cells.size();
      continue;
    }
    const auto cell = [&](std::optional<size_t> at) {
      return at && *at < cells.size() ? std::optional(cells[*at]) : std::nullopt;
    };
    TableRow row{cell(columns->caption), cell(columns->picture), "", [&] { return lines.place(); }};
    if (cells.size() > width)
      row.problem = str(lines.place(), " has ", cells.size(), " cells and the header ", width,
                        ": put the caption in quotes.");
    visit(row);
  }
}

void each_json_row(const fs::path& path, const Request& request, const Visit& visit) {
  LineReader lines(path);
  Texts names;
  std::optional<Columns> columns;
  while (const std::optional<std::string> line = lines.next()) {
    if (trimmed(*line).empty()) continue;
    TableRow row{{}, {}, "", [&] { return lines.place(); }};
    Json record;
    try {
      record = parse_json(*line, "it");
      if (!record.is_object()) throw InputError("It is not a JSON object.");
    } catch (const InputError& error) {
      row.problem = str(lines.place(), " cannot be read. ", error.what());
      visit(row);
      continue;
    }
    if (!columns) {
      for (const auto& entry : record.items()) names.push_back(entry.key());
      columns.emplace(path, names, request);
    }
    const auto cell = [&](std::optional<size_t> at) -> std::optional<std::string> {
      if (!at || !record[names[*at]].is_string()) return std::nullopt;
      return record[names[*at]].get<std::string>();
    };
    row.caption = cell(columns->caption);
    row.picture = cell(columns->picture);
    visit(row);
  }
}

}  // namespace

bool is_table(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".csv" || extension == ".tsv" || extension == ".jsonl" ||
         extension == ".ndjson";
}

void each_table_row(const fs::path& path, const Request& request, const Visit& visit) {
  const std::string extension = lower_case(path.extension().string());
  contains(extension, "json") ? each_json_row(path, request, visit)
                              : each_csv_row(path, extension == ".tsv", request, visit);
}

}  // namespace overpaint
