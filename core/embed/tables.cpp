#include "embed/tables.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/errors.h"
#include "base/json.h"
#include "embed/records.h"

namespace overpaint {
namespace {

using Visit = std::function<void(const TableRow&)>;

/// The usual names of columns, the likeliest first.
constexpr std::array kCaptionColumns{"caption", "text", "prompt"};
constexpr std::array kPictureColumns{
    "image_path", "file_name",       "image",          "path",     "file",     "filepath",
    "image_file", "image_file_name", "image_filepath", "img_path", "img_name", "image_name",
    "img",        "picture"};
/// open_clip's name for the caption column. It counts only if the table has a picture column too.
constexpr const char* kTitleColumn = "title";

/// Normalises a column's name, so that "File Name", "file_name" and "# file_name" are equal.
std::string normalised_column_name(const std::string& name) {
  std::string bare = lower_case(trimmed(name));
  std::erase_if(bare, [](char letter) { return contains(" _-#", {&letter, 1}); });
  return bare;
}

std::optional<size_t> find_column(const Texts& names, const Texts& wanted) {
  for (const std::string& name : wanted) {
    if (const auto same = std::ranges::find(names, name); same != names.end())
      return same - names.begin();
    if (const auto alike =
            std::ranges::find(names, normalised_column_name(name), normalised_column_name);
        alike != names.end())
      return alike - names.begin();
  }
  return std::nullopt;
}

/// The caption and picture columns among a header's names, or a JSON object's keys.
struct Columns {
  Columns(Texts header, const EmbedRequest& request) : names(std::move(header)) {
    picture = find_column(names, request.path_column
                                     ? Texts{*request.path_column}
                                     : Texts(kPictureColumns.begin(), kPictureColumns.end()));
    caption =
        find_column(names, request.column ? Texts{*request.column}
                                          : Texts(kCaptionColumns.begin(), kCaptionColumns.end()));
    if (!caption && !request.column && picture) caption = find_column(names, {kTitleColumn});
  }

  /// Throws InputError if there is no caption column, or no picture column of the requested name.
  void require(const fs::path& path, const EmbedRequest& request) const {
    if (caption && (picture || !request.path_column)) return;
    throw InputError(
        "The table ", path, " has no column named ",
        caption ? *request.path_column : request.column.value_or(join(kCaptionColumns, " or ")),
        ", but has ", join(names).substr(0, 400), ".");
  }

  /// Reports unused columns that look like captions or paths, unless the request chose a column.
  void report_unused(const fs::path& path, const EmbedRequest& request,
                     const Notify& notify) const {
    Texts texts;
    Texts pictures;
    for (size_t at = 0; at < names.size(); ++at) {
      if (at == caption || at == picture) continue;
      const std::string name = normalised_column_name(names[at]);
      const auto is_part = [&](const char* word) { return contains(name, word); };
      if (std::ranges::any_of(kCaptionColumns, is_part) || name == "tags")
        texts.push_back(names[at]);
      if (std::ranges::any_of(std::array{"path", "file", "image", "img", "url"}, is_part))
        pictures.push_back(names[at]);
    }
    if (!request.column && !texts.empty()) {
      notify(str("The captions in ", path, " are taken from ", names[caption.value()],
                 ", which leaves out ", join(texts), ": set the column to choose another."));
    }
    if (!picture && !pictures.empty()) {
      notify(str("The rows of ", path, " are known by their numbers: set the path column if ",
                 join(pictures, " or "), " names their pictures."));
    }
  }

  Texts names;
  std::optional<size_t> caption;
  std::optional<size_t> picture;
};

bool is_blank(const std::string& text) { return trimmed(text).empty(); }

/// Returns whichever of comma, semicolon and tab the header has most of, outside quotes.
char separator_of(const std::string& header, char usual) {
  std::map<char, int> counts{{usual, 0}};
  bool quoted = false;
  for (const char letter : header) {
    quoted = quoted != (letter == '"');
    if (!quoted && (letter == ',' || letter == ';' || letter == '\t')) ++counts[letter];
  }
  return std::ranges::max_element(counts, {}, &std::pair<const char, int>::second)->first;
}

struct TableHeader {
  Columns columns;
  char separator = ',';
  /// How many lines come before the first row.
  size_t line_count = 0;
  /// The titles and comments above the header.
  Texts above;
  bool is_comment = false;
};

/// Finds the header: the first line that names a caption column. If no line does, returns the
/// widest of the first lines, or nullopt if all are blank.
std::optional<TableHeader> find_header(RecordReader& reader, char usual,
                                       const EmbedRequest& request) {
  constexpr size_t kMaxTitleLines = 20;
  constexpr size_t kMaxLinesAbove = 1000;
  std::optional<char> declared;
  std::optional<TableHeader> best;
  Texts above;
  size_t title_lines = 0;
  for (size_t at = 0; at < kMaxLinesAbove && title_lines <= kMaxTitleLines && reader.line(at);
       ++at) {
    const std::string& line = *reader.line(at);
    if (line.size() == 5 && line.starts_with("sep=")) {
      declared = line.back();
      continue;
    }
    const char separator = declared.value_or(separator_of(line, usual));
    TableRecord record = reader.record(at, separator, 0);
    while (!record.cells.empty() && is_blank(record.cells.back())) record.cells.pop_back();
    if (record.cells.empty()) continue;

    // A column of row numbers is often named "#".
    const bool is_comment = trimmed(line).starts_with('#') && trimmed(record.cells[0]) != "#";
    TableHeader header{
        {record.cells, request}, separator, at + record.line_count, above, is_comment};
    const size_t width = header.columns.names.size();
    const bool is_wider = !best || width > best->columns.names.size();
    if (best && best->columns.caption) {
      // A comment or a one-word title just above the real header can look like a header. So can the
      // first row just below it, if its caption has the word "text" between commas.
      const bool is_no_caption =
          header.columns.picture || (separator == usual && !contains(line, ", "));
      const bool is_better = header.columns.caption &&
                             (best->is_comment || (is_wider && is_no_caption)) &&
                             (!is_comment || best->is_comment);
      if (!is_better && (!is_comment || !best->is_comment)) break;
      if (is_better) best = std::move(header);
    } else if (header.columns.caption || is_wider) {
      best = std::move(header);
    }
    if (best->columns.caption && !best->is_comment && best->columns.names.size() > 1) break;
    above.push_back(line);
    if (!is_comment) ++title_lines;
  }
  return best;
}

void each_csv_row(const fs::path& path, char usual_separator, const EmbedRequest& request,
                  const Visit& visit, const Notify& notify) {
  RecordReader reader(path);
  const std::optional<TableHeader> header = find_header(reader, usual_separator, request);
  if (!header) return;
  const Columns& columns = header->columns;
  columns.require(path, request);
  columns.report_unused(path, request, notify);
  if (!header->above.empty()) {
    notify(str("The header of ", path, " is on line ", header->line_count, ", which leaves out ",
               counted(header->above.size(), "line"), " above it."));
  }
  const size_t width = columns.names.size();
  bool has_reported_joining = false;
  size_t taken = header->line_count;
  for (reader.advance(taken); reader.line(); reader.advance(taken)) {
    TableRecord record = reader.record(0, header->separator, width);
    taken = record.line_count;
    if (record.has_open_quote) {
      throw InputError("", reader.place(), " opens a quote that is never closed. A caption with ",
                       "quotation marks must be in quotes, with its own marks doubled.");
    }
    Texts& cells = record.cells;
    while (cells.size() > width && is_blank(cells.back())) cells.pop_back();
    if (is_blank(*reader.line()) || (width > 1 && std::ranges::all_of(cells, is_blank))) continue;
    if (record.is_ambiguous && !std::exchange(has_reported_joining, true)) {
      notify(str(reader.place(), " opens a quote that closes ", counted(taken - 1, "line"),
                 " later, so these lines are one row."));
    }
    const auto cell = [&](std::optional<size_t> at) {
      return at && *at < cells.size() ? std::optional(cells[*at]) : std::nullopt;
    };
    TableRow row{cell(columns.caption), cell(columns.picture), "", [&] { return reader.place(); }};
    if (cells.size() > width)
      row.problem = str(reader.place(), " has ", cells.size(), " cells and the header ", width,
                        ": put the caption in quotes.");
    visit(row);
  }
}

/// Parses one line of a JSONL file. Throws InputError unless it is a JSON object.
Json parse_json_row(const std::string& line) {
  Json record = parse_json(line, "it");
  if (!record.is_object()) throw InputError("It is not a JSON object.");
  return record;
}

/// Collects keys line by line until the columns are found. Returns nullopt if no line parses.
std::optional<Columns> find_json_columns(const fs::path& path, const EmbedRequest& request) {
  constexpr size_t kMaxKeys = 1000;
  std::optional<Columns> columns;
  std::set<std::string> keys;
  LineReader lines(path);
  while (const std::optional<std::string> line = lines.next()) {
    Json record;
    try {
      record = parse_json_row(*line);
    } catch (const InputError&) {
      continue;
    }
    const size_t known = keys.size();
    for (const auto& entry : record.items()) keys.insert(entry.key());
    if (columns && keys.size() == known) continue;
    columns.emplace(Texts(keys.begin(), keys.end()), request);
    if ((columns->caption && (columns->picture || !request.path_column)) || keys.size() > kMaxKeys)
      break;
  }
  return columns;
}

void each_json_row(const fs::path& path, const EmbedRequest& request, const Visit& visit,
                   const Notify& notify) {
  constexpr int kMaxReportedLayouts = 20;
  const std::optional<Columns> first = find_json_columns(path, request);
  if (first) first->require(path, request);
  std::optional<Columns> columns;
  int layouts = 0;
  LineReader lines(path);
  while (const std::optional<std::string> line = lines.next_nonblank()) {
    if (trimmed(*line).starts_with('#') || trimmed(*line).starts_with("//")) {
      notify(str("The comments in ", path, " are left out."));
      continue;
    }
    TableRow row{{}, {}, "", [&] { return lines.place(); }};
    Json record;
    try {
      record = parse_json_row(*line);
    } catch (const InputError& error) {
      row.problem = str(lines.place(), " cannot be read. ", error.what());
      visit(row);
      continue;
    }
    // Each line may have different keys. Prefer the columns that were chosen for the whole file.
    Texts keys;
    for (const auto& entry : record.items()) {
      if (!entry.value().is_null()) keys.push_back(entry.key());
    }
    if (!columns || columns->names != keys) {
      columns.emplace(keys, request);
      for (const auto column : {&Columns::caption, &Columns::picture}) {
        if (!first || !(*first.*column)) continue;
        if (const auto same = find_column(keys, {first->names[*(*first.*column)]}))
          *columns.*column = same;
      }
      if (columns->caption && ++layouts <= kMaxReportedLayouts)
        columns->report_unused(path, request, notify);
    }
    const auto cell = [&](std::optional<size_t> at) -> std::optional<std::string> {
      if (!at || !record[keys[*at]].is_string()) return std::nullopt;
      return record[keys[*at]].get<std::string>();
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

void each_table_row(const fs::path& path, const EmbedRequest& request, const Visit& visit,
                    const Notify& notify) {
  const std::string extension = lower_case(path.extension().string());
  if (contains(extension, "json")) {
    each_json_row(path, request, visit, notify);
  } else {
    each_csv_row(path, extension == ".tsv" ? '\t' : ',', request, visit, notify);
  }
}

}  // namespace overpaint
