#include "presets/yaml_text.h"

#include <yaml-cpp/eventhandler.h>

#include "base/strings.h"

namespace overpaint {
namespace {

/// At a comma outside any brackets, yaml-cpp 0.7 begins one empty document after another without
/// moving on, so that LoadAll never returns. This throws when two documents begin at one place.
class StallDetector : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos)
      throw YAML::Exception(mark, "there is a stray comma or bracket");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t,
                const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                  YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

 private:
  int last_start_ = -1;
};

/// Walks through the text from where a node begins.
class TextCursor {
 public:
  TextCursor(const Texts& lines, int line, int column) : lines_(lines), line_(line) {
    if (line < 0 || line >= std::ssize(lines)) return;
    rest_ = lines[line];
    rest_.remove_prefix(std::min<size_t>(column, rest_.size()));
  }

  /// Reads a word that begins with `sign`, such as a tag or an anchor.
  std::string read_word(char sign) {
    skip_space();
    if (!rest_.starts_with(sign)) return "";
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t"));
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  /// Skips `text`, ignoring white space. Returns false if something else comes, such as a quote.
  bool skip(std::string_view text) {
    for (const char letter : text) {
      if (contains(" \t\n", {&letter, 1})) continue;
      skip_space();
      if (!rest_.starts_with(letter)) return false;
      rest_.remove_prefix(1);
    }
    return true;
  }

  /// Adds the comment that comes next on this line, if one does.
  void add_comment_to(std::vector<DroppedText>& dropped) const {
    const size_t spaces = rest_.find_first_not_of(" \t");
    if (spaces == std::string_view::npos || rest_[spaces] != '#') return;
    const std::string comment(trimmed(rest_));
    const bool is_wide = spaces > 1 || rest_.starts_with('\t');
    dropped.push_back({line_, comment, is_wide && comment.starts_with("# ")});
  }

 private:
  void skip_space() {
    while (rest_.find_first_not_of(" \t") == std::string_view::npos &&
           line_ + 1 < std::ssize(lines_))
      rest_ = lines_[++line_];
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
  }

  const Texts& lines_;
  int line_;
  std::string_view rest_;
};

void add_dropped_text(const YAML::Node& scalar, const Texts& lines,
                      std::vector<DroppedText>& dropped) {
  TextCursor cursor(lines, scalar.Mark().line, scalar.Mark().column);
  cursor.read_word('&');
  const std::string tag = cursor.read_word('!');
  if (!tag.empty() && tag != "!!str") dropped.push_back({scalar.Mark().line, tag});
  if (!scalar.Scalar().empty() && cursor.skip(scalar.Scalar())) cursor.add_comment_to(dropped);
}

}  // namespace

YAML::Node parse_one_document(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  StallDetector detector;
  while (parser.HandleNextDocument(detector)) continue;

  std::vector<YAML::Node> documents = YAML::LoadAll(text);
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.size() > 1) throw YAML::Exception(documents[1].Mark(), "a second document begins");
  return documents.empty() ? YAML::Node() : documents.front();
}

std::vector<DroppedText> find_dropped_text(const YAML::Node& key, const YAML::Node& value,
                                           const Texts& lines) {
  std::vector<DroppedText> dropped;
  if (value.IsScalar()) add_dropped_text(value, lines, dropped);
  if (value.IsMap()) {
    for (const auto& field : value) {
      if (field.second.IsScalar()) add_dropped_text(field.second, lines, dropped);
    }
  }
  // A value that begins with "#" is null, and a null node has no position.
  if (TextCursor cursor(lines, key.Mark().line, key.Mark().column);
      value.IsNull() && cursor.skip(key.Scalar() + ":")) {
    cursor.add_comment_to(dropped);
  }
  if (!value.IsSequence()) return dropped;
  int line = value.Mark().line;
  for (const YAML::Node& entry : value) {
    if (entry.IsScalar() || entry.IsMap())
      std::ranges::move(find_dropped_text(key, entry, lines), std::back_inserter(dropped));
    if (value.Style() == YAML::EmitterStyle::Flow) continue;
    // In a block list, each entry starts with a dash in the same column.
    const auto has_dash = [&](const std::string& text) {
      const size_t column = text.find_first_not_of(' ');
      return std::cmp_equal(column, value.Mark().column) && text[column] == '-';
    };
    while (line < std::ssize(lines) && !has_dash(lines[line])) ++line;
    if (entry.IsNull()) TextCursor(lines, line, value.Mark().column + 1).add_comment_to(dropped);
    ++line;
  }
  return dropped;
}

}  // namespace overpaint
