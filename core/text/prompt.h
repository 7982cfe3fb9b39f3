#pragma once

#include <optional>
#include <string>
#include <vector>

#include "text/prompt_editing.h"

namespace overpaint {

/// A part of a prompt whose tokens all have the same weight.
struct Phrase {
  std::string text;
  double weight = 1;
  /// True for the keyword BREAK, whose phrase has no text.
  bool is_break = false;

  bool operator==(const Phrase&) const = default;
};

struct LoraChoice {
  std::string name;
  double text_weight = 1;
  double unet_weight = 1;
  /// A1111's "dyn": if set, only this many of the LoRA's ranks are used.
  std::optional<int> rank_limit = {};

  /// Parses "NAME" or "NAME:WEIGHT".
  static LoraChoice parse(const std::string& text);
  bool operator==(const LoraChoice&) const = default;
};

struct Prompt {
  /// With edits, those of the first step.
  std::vector<Phrase> phrases;
  std::vector<LoraChoice> loras = {};
  /// Messages about syntax that was ignored, or that was read as plain words.
  std::vector<std::string> warnings = {};
  EditedText edited = EditedText();

  std::vector<Phrase> phrases_at(const PromptStep& step) const;
  /// The phrases of all steps together, for finding weights and embeddings.
  std::vector<Phrase> all_phrases() const;
};

constexpr double kMaxPromptWeight = 100;

/// Parses comments, LoRA tags, edits, bracket weights and BREAK as A1111 does. No text is an error.
Prompt parse_prompt(const std::string& text);

/// Takes out the LoRA tags, and keeps the rest as it was typed. A language model reads brackets and
/// "#" as any reader would.
Prompt parse_lora_tags(const std::string& text);

}  // namespace overpaint
