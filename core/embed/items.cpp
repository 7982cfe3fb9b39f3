#include "embed/items.h"

#include <fstream>
#include <iomanip>

#include "base/errors.h"
#include "batch/datasets.h"

namespace overpaint {
namespace {

constexpr const char* kFrozenExtension = ".items";
constexpr std::string_view kFrozenHeaderV1 = "overpaint-items 1";
constexpr std::string_view kFrozenHeader = "overpaint-items 2";
constexpr std::array kFrozenFields{&CaptionItem::key, &CaptionItem::picture,
                                   &CaptionItem::caption_file, &CaptionItem::caption,
                                   &CaptionItem::problem};

/// Thrown to stop reading once the request's limit is reached.
struct LimitReached {};

using Rules = std::vector<std::pair<std::string, std::string>>;

Rules rules_of(const std::optional<Texts>& texts, const char* form) {
  Rules rules;
  for (const std::string& text : texts.value_or(Texts())) {
    const size_t sign = text.find('=');
    if (sign == 0 || sign == std::string::npos)
      throw InputError("The rule ", text, " must have the form ", form, ".");
    rules.emplace_back(text.substr(0, sign), text.substr(sign + 1));
  }
  return rules;
}

/// Reads a frozen list's header, and returns the original input's path, or `path` for version 1.
std::string read_frozen_header(std::istream& file, const fs::path& path) {
  std::string header;
  std::string input = path;
  if (!std::getline(file, header, '\0') || (header != kFrozenHeader && header != kFrozenHeaderV1))
    throw InputError("The file ", path, " is not a list that this Overpaint froze.");
  if (header == kFrozenHeader) std::getline(file, input, '\0');
  return input;
}

bool has_more_text(LineReader& lines) try {
  return lines.next_nonblank().has_value();
} catch (const InputError&) {
  return true;
}

class ItemReader {
 public:
  ItemReader(const EmbedRequest& request, const std::function<void(CaptionItem)>& visit,
             const Notify& notify)
      : request_(request),
        visit_(visit),
        notify_(notify),
        input_(fs::absolute(request.input.value()).lexically_normal()),
        root_((fs::is_directory(input_) ? input_ : input_.parent_path()) / ""),
        rewrites_(rules_of(request.rewrites, "OLD=NEW")),
        suffixes_(rules_of(request.suffixes_for, "TEXT=SUFFIX")) {}

  void read() {
    if (fs::is_directory(input_)) {
      const auto take = [&](const fs::path& picture) {
        emit(with_caption_file(item_for(picture)));
      };
      // JPEG XL counts too: this job never decodes the pictures, and kohya's trainer reads them.
      if (const auto left_out = each_picture_in(input_, take, PictureFilter({"jxl"})))
        notify_(*left_out);
    } else if (input_.extension() == kFrozenExtension) {
      read_frozen();
    } else if (is_table(input_)) {
      each_table_row(input_, request_, [&](const TableRow& row) { take_row(row); }, notify_);
    } else if (request_.column) {
      throw InputError("A column is named, but the name of ", input_,
                       " does not end in .csv, .tsv or .jsonl.");
    } else {
      read_lines();
    }
  }

 private:
  void read_lines() {
    LineReader lines(input_);
    while (const std::optional<std::string> line = lines.next_nonblank()) {
      if (request_.prompts == true) {
        take_row({line, {}, "", [&] { return lines.place(); }});
      } else {
        emit(with_caption_file(item_for(listed_path(*line))));
      }
    }
  }

  void read_frozen() {
    std::ifstream file(input_, std::ios::binary);
    read_frozen_header(file, input_);
    for (CaptionItem item; file.peek() != EOF; emit(item)) {
      for (const auto field : kFrozenFields) std::getline(file, item.*field, '\0');
    }
  }

  void take_row(const TableRow& row) {
    const bool has_picture = row.picture && !trimmed(*row.picture).empty();
    CaptionItem item =
        has_picture ? item_for(listed_path(*row.picture))
                    : CaptionItem{str(std::setw(7), std::setfill('0'), count_), "", "", "", ""};
    try {
      if (!row.problem.empty()) throw InputError("", row.problem);
      item.is_missing = !row.caption;
      if (item.is_missing) throw InputError("", row.place(), " has no text for its caption.");
      item.caption = clean_caption(*row.caption, row.place);
      std::erase(item.caption, '\0');
    } catch (const InputError& error) {
      item.problem = error.what();
    }
    emit(std::move(item));
  }

  fs::path listed_path(std::string_view text) const {
    std::string path(trimmed(text));
    if (path.size() > 1 && path.front() == '"' && path.back() == '"')
      path = path.substr(1, path.size() - 2);
    for (const auto& [old_start, new_start] : rewrites_) {
      if (!remove_prefix(path, old_start)) continue;
      // A Windows prefix means that the rest of the path uses backslashes too.
      if (contains(old_start, "\\") || old_start.ends_with(':'))
        std::ranges::replace(path, '\\', '/');
      path.insert(0, new_start);
      break;
    }
    return (root_ / path).lexically_normal();
  }

  /// The key is the picture's path within the input's folder, or else its whole path.
  CaptionItem item_for(const fs::path& picture) const {
    std::string key = picture;
    if (!remove_prefix(key, root_.native())) key.erase(0, 1);
    return {key, picture, "", "", ""};
  }

  CaptionItem with_caption_file(CaptionItem item) const {
    const auto rule = std::ranges::find_if(
        suffixes_, [&](const auto& each) { return contains(item.picture, each.first); });
    item.caption_file =
        file_beside(item.picture, rule == suffixes_.end() ? request_.caption_suffix.value_or(".txt")
                                                          : rule->second);
    return item;
  }

  void emit(CaptionItem item) {
    visit_(std::move(item));
    if (++count_ == request_.limit) throw LimitReached();
  }

  const EmbedRequest& request_;
  const std::function<void(CaptionItem)>& visit_;
  const Notify& notify_;
  fs::path input_;
  fs::path root_;
  Rules rewrites_;
  Rules suffixes_;
  int64_t count_ = 0;
};

}  // namespace

void CaptionItem::read_caption() try {
  if (caption_file.empty()) return;
  LineReader lines(caption_file);
  caption = first_line_as_caption(lines, caption_file);
  has_more_lines = has_more_text(lines);
} catch (const Error& error) {
  std::error_code unreachable;
  is_missing = !fs::exists(caption_file, unreachable) && !unreachable;
  problem = is_missing ? str("The caption ", fs::path(caption_file), " is missing.") : error.what();
  for (const char* suffix : {".txt", ".caption", ".tags"}) {
    if (is_missing && fs::exists(file_beside(picture, suffix), unreachable))
      problem += str(" One that ends in ", suffix, " is there: set the caption suffix.");
  }
}

void each_caption_item(const EmbedRequest& request, const std::function<void(CaptionItem)>& visit,
                       const Notify& notify) try {
  ItemReader(request, visit, notify).read();
} catch (const LimitReached&) {
  return;
}

std::string original_input(const EmbedRequest& request) {
  if (!request.input)
    throw InputError("An input is needed: a folder of pictures, a list, or a table.");
  const fs::path input = fs::absolute(*request.input);
  if (input.extension() == kFrozenExtension && !fs::is_directory(input)) {
    std::ifstream file(input, std::ios::binary);
    return read_frozen_header(file, input);
  }
  std::error_code missing;
  return fs::canonical(input, missing);
}

fs::path freeze_items(const EmbedRequest& request, const fs::path& folder) {
  fs::path path = (folder / "input").concat(kFrozenExtension);
  write_file(path, [&](const ByteSink& write) {
    write(str(kFrozenHeader, '\0', original_input(request), '\0'));
    each_caption_item(request, [&](const CaptionItem& item) {
      for (const auto field : kFrozenFields) write(item.*field + '\0');
    });
  });
  return path;
}

}  // namespace overpaint
