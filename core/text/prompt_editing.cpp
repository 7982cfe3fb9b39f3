#include "text/prompt_editing.h"

#include <algorithm>

#include "base/strings.h"

namespace overpaint {

EditedText::EditedText(std::string text) : text_(std::move(text)) {
  // A separator belongs to the innermost bracket, so the colon of a weight is none of an edit.
  std::vector<std::vector<size_t>> open;
  for (size_t at = 0; at < text_.size(); ++at) {
    const char letter = text_[at];
    if (letter == '\\') {
      ++at;
    } else if (letter == '[' || letter == '(') {
      open.push_back({at});
    } else if (!open.empty() && (letter == ':' || letter == '|')) {
      open.back().push_back(at);
    } else if (!open.empty() && letter == (text_[open.back().front()] == '[' ? ']' : ')')) {
      open.back().push_back(at);
      if (letter == ']') add_if_edit(std::move(open.back()));
      open.pop_back();
    }
  }
}

void EditedText::add_if_edit(std::vector<size_t> marks) {
  const size_t separators = marks.size() - 2;
  const auto count_of = [&](char separator) {
    return static_cast<size_t>(
        std::ranges::count_if(marks, [&](size_t at) { return text_[at] == separator; }));
  };
  if (separators == 0) return;
  Edit edit;
  if (count_of('|') != separators) {
    if (count_of(':') != separators || separators > 2) return;
    const size_t start = marks[separators] + 1;
    const std::string_view number =
        trimmed(std::string_view(text_).substr(start, marks.back() - start));
    edit.when = parse_number(number);
    edit.is_fraction = contains(number, ".");
    if (!edit.when) return;
  }
  for (const size_t at : marks) edit_at_[at] = edits_.size();
  edit.marks = std::move(marks);
  edits_.push_back(std::move(edit));
}

std::optional<size_t> EditedText::Edit::choice_at(const PromptStep& step) const {
  if (!when) return (step.number - 1) % (marks.size() - 1);
  const double last_before = is_fraction ? (*when - (step.earlier_steps > 0 ? 1 : 0)) * step.steps
                                         : *when - step.earlier_steps;
  // `[b:10]` has no text before its switch.
  const bool has_two_texts = marks.size() == 4;
  if (step.number <= last_before) return has_two_texts ? std::optional<size_t>(0) : std::nullopt;
  return has_two_texts ? 1 : 0;
}

std::string EditedText::at(const PromptStep& step) const {
  std::string shown;
  size_t from = 0;
  for (auto mark = edit_at_.begin(); mark != edit_at_.end(); mark = edit_at_.lower_bound(from)) {
    const Edit& edit = edits_[mark->second];
    shown.append(text_, from, mark->first - from);
    const std::optional<size_t> choice =
        mark->first == edit.marks.front() ? edit.choice_at(step) : std::nullopt;
    from = (choice ? edit.marks[*choice] : edit.marks.back()) + 1;
  }
  return shown.append(text_, from);
}

std::string EditedText::all_words() const {
  std::string words = text_;
  for (const auto& [at, edit] : edit_at_) words[at] = ' ';
  return words;
}

}  // namespace overpaint
