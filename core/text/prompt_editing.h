#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace overpaint {

/// Where a step lies, as A1111 counts for prompt editing.
struct PromptStep {
  /// Counted from 1 in each pass.
  int number = 1;
  int steps = 1000;
  /// In a second pass, the steps of the first. Whole numbers then count on from those, and
  /// fractions run from 1 to 2.
  int earlier_steps = 0;
};

/// A prompt with A1111's edits: `[a:b:0.5]`, `[b:10]`, `[a::0.5]` and `[a|b]`. Other brackets stay
/// in the text.
class EditedText {
 public:
  explicit EditedText(std::string text = {});

  bool has_edits() const { return !edits_.empty(); }
  std::string at(const PromptStep& step) const;
  /// The text with every alternative, one after another.
  std::string all_words() const;

 private:
  struct Edit {
    /// The places of the opening bracket, of each separator and of the closing bracket.
    std::vector<size_t> marks;
    /// When the text switches; unset for an alternation.
    std::optional<double> when = {};
    bool is_fraction = false;

    /// The index of the mark that the step's text follows.
    std::optional<size_t> choice_at(const PromptStep& step) const;
  };

  void add_if_edit(std::vector<size_t> marks);

  std::string text_;
  std::vector<Edit> edits_;
  /// For the place of each mark, the index of its edit.
  std::map<size_t, size_t> edit_at_;
};

}  // namespace overpaint
