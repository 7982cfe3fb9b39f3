#pragma once

#include <span>

#include "nets/language_model.h"
#include "runtime/network.h"
#include "runtime/network_spec.h"
#include "text/qwen_tokenizer.h"

namespace overpaint {

/// The chat turns that a family wraps its prompts in, and the rows of the result that it keeps.
struct PromptTemplate {
  /// The start of the text. The states of its tokens are dropped.
  std::string skipped = {};
  std::string opening = "<|im_start|>user\n";
  std::string closing = "<|im_end|>\n<|im_start|>assistant\n";
  /// The most rows that the denoiser is given.
  int max_tokens = 512;
  /// True if a long prompt is cut before its closing, and false if the closing is cut off first.
  bool keeps_closing = false;
  /// True if the denoiser is given all `max_tokens` rows, with the states of the padding.
  bool keeps_padding = false;
  /// What stands in for an empty prompt.
  std::string empty_prompt = {};
};

struct TokenizedPrompt {
  /// The whole text, with its template and without padding.
  std::vector<int> ids;
  /// How many tokens did not fit.
  int dropped = 0;
};

/// What a vision encoder has made of one picture.
struct PictureTokens {
  /// The outputs of vision_encoder_graph.
  Tensors features;
  int64_t height = 0;
  int64_t width = 0;
};

/// Prompts are padded to 64 tokens or a multiple of 128, so that a few graphs serve all of them.
int padded_length(int64_t tokens);

/// A language model as a text encoder: it turns texts into the inputs of language_model_graph, and
/// that graph's outputs into the states that a family uses.
class LanguageEncoder {
 public:
  static constexpr const char* kEmbeddingTable = "embed_tokens.weight";

  LanguageModelConfig config;
  QwenTokenizer tokenizer;
  LanguageReadout readout = {};
  PromptTemplate prompt_template = {};

  /// The width of a row of states, which has the readout's layers side by side.
  int64_t states_width() const { return std::ssize(readout.layers) * config.width; }
  int skipped_tokens() const;
  /// The graph's weights and the table of embeddings.
  std::vector<Weight> weights() const;
  Graph graph(const GraphShape& shape) const;

  /// `max_tokens` replaces the template's limit. Each picture is named before the text.
  TokenizedPrompt tokenize(const std::string& text, std::optional<int> max_tokens = {},
                           std::span<const PictureTokens> pictures = {}) const;
  /// The indices of the first token of each picture.
  std::vector<int64_t> picture_starts(const std::vector<int>& ids,
                                      std::span<const PictureTokens> pictures) const;

  /// How many rows of states a sequence of that many tokens gives.
  int64_t kept_rows(int64_t tokens, std::optional<int> max_tokens = {}) const;
  /// The graph's inputs for one sequence, padded to `length`.
  Tensors inputs(const std::vector<int>& ids, int length, const WeightSource& source,
                 std::span<const PictureTokens> pictures = {}) const;
  /// [rows, states_width] for one entry of the batch.
  at::Tensor states(const Tensors& outputs, int64_t entry, int64_t rows) const;

 private:
  at::Tensor rotations(int length, const std::vector<int64_t>& starts,
                       std::span<const PictureTokens> pictures) const;
};

}  // namespace overpaint
