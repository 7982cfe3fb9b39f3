#include "models/language_encoder.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "base/numbers.h"
#include "models/rotary.h"

namespace overpaint {
namespace {

constexpr const char* kPictureToken = "<|image_pad|>";

std::string names_of_pictures(std::span<const PictureTokens> pictures) {
  Texts names;
  for (const PictureTokens& picture : pictures) {
    const Texts tokens(picture.height * picture.width, kPictureToken);
    names.push_back(
        str("<image", names.size() + 1, "><|vision_start|>", join(tokens, ""), "<|vision_end|>"));
  }
  return join(names, " ");
}

}  // namespace

int padded_length(int64_t tokens) {
  return static_cast<int>(tokens <= 64 ? 64 : round_up(tokens, 128));
}

int LanguageEncoder::skipped_tokens() const {
  return static_cast<int>(tokenizer.encode(prompt_template.skipped).size());
}

std::vector<Weight> LanguageEncoder::weights() const {
  std::vector<Weight> all = graph({.tokens = 1}).weights();
  all.push_back({kEmbeddingTable, {config.vocabulary, config.width}});
  return all;
}

Graph LanguageEncoder::graph(const GraphShape& shape) const {
  return language_model_graph(config, readout, shape.batch, std::max(shape.tokens, 1));
}

TokenizedPrompt LanguageEncoder::tokenize(const std::string& text, std::optional<int> max_tokens,
                                          std::span<const PictureTokens> pictures) const {
  const PromptTemplate& form = prompt_template;
  const std::string body = str(form.skipped, form.opening, names_of_pictures(pictures),
                               text.empty() ? form.empty_prompt : text);
  const std::vector<int> closing = tokenizer.encode(form.keeps_closing ? form.closing : "");
  std::vector<int> ids = tokenizer.encode(form.keeps_closing ? body : body + form.closing);

  const int64_t room =
      skipped_tokens() + max_tokens.value_or(form.max_tokens) - std::ssize(closing);
  const auto dropped = static_cast<int>(std::max<int64_t>(0, std::ssize(ids) - room));
  ids.resize(ids.size() - dropped);
  ids.insert(ids.end(), closing.begin(), closing.end());
  return {std::move(ids), dropped};
}

std::vector<int64_t> LanguageEncoder::picture_starts(
    const std::vector<int>& ids, std::span<const PictureTokens> pictures) const {
  std::vector<int64_t> starts;
  auto rest = ids.begin();
  for (const PictureTokens& picture : pictures) {
    rest = std::find(rest, ids.end(), tokenizer.encode(kPictureToken).front());
    if (ids.end() - rest < picture.height * picture.width)
      throw InputError("The references take more than the ", prompt_template.max_tokens,
                       " tokens that the text encoder reads.");
    starts.push_back(rest - ids.begin());
    rest += picture.height * picture.width;
  }
  return starts;
}

int64_t LanguageEncoder::kept_rows(int64_t tokens, std::optional<int> max_tokens) const {
  if (prompt_template.keeps_padding) return max_tokens.value_or(prompt_template.max_tokens);
  return tokens - skipped_tokens();
}

Tensors LanguageEncoder::inputs(const std::vector<int>& ids, int length, const WeightSource& source,
                                std::span<const PictureTokens> pictures) const {
  std::vector<int> padded = ids;
  padded.resize(length, tokenizer.pad_id());
  const std::vector<int64_t> starts = picture_starts(ids, pictures);

  // Attention is causal, and no token sees the padding.
  Tensors all{
      {"visible_keys",
       at::arange(1, length + 1).clamp_max(std::ssize(ids)).view({1, 1, length, 1})},
      {"rotations", rotations(length, starts, pictures)},
      {"embeddings", source.tensors.at(kEmbeddingTable).gather(padded).view({1, 1, length, -1})}};
  for (int layer = 0; layer < readout.deepstack_layers; ++layer)
    all[str("deepstack_", layer)] = at::zeros({1, 1, length, config.width});
  for (size_t index = 0; index < pictures.size(); ++index) {
    for (const auto& [name, rows] : pictures[index].features)
      all.at(name).narrow(2, starts[index], rows.size(2)).copy_(rows);
  }
  return all;
}

at::Tensor LanguageEncoder::states(const Tensors& outputs, int64_t entry, int64_t rows) const {
  const int first = skipped_tokens();
  std::vector<at::Tensor> by_layer(readout.layers.size());
  for (size_t index = 0; at::Tensor & layer : by_layer)
    layer = outputs.at(str("state_", index++))[entry][0].narrow(0, first, rows);
  return at::cat(by_layer, 1);
}

/// A token of text has the same position on all three axes. A picture's tokens add their row to the
/// second and their column to the third.
at::Tensor LanguageEncoder::rotations(int length, const std::vector<int64_t>& starts,
                                      std::span<const PictureTokens> pictures) const {
  std::vector<int64_t> positions;
  int64_t next = 0;
  const auto add_text_until = [&](int64_t end) {
    for (; std::ssize(positions) < 3 * end; ++next) positions.insert(positions.end(), 3, next);
  };
  for (size_t index = 0; const auto& [features, height, width] : pictures) {
    add_text_until(starts[index++]);
    for (int64_t at = 0; at < height * width; ++at)
      positions.insert(positions.end(), {next, next + at / width, next + at % width});
    next += std::max(height, width);
  }
  add_text_until(length);

  std::vector<int64_t> axes(config.heads.width / 2);
  for (int pair = 0; pair < std::ssize(axes); ++pair) {
    if (pair % 3 > 0 && pair < 3 * config.picture_frequencies.at(pair % 3 - 1))
      axes[pair] = pair % 3;
  }
  const at::Tensor by_pair =
      at::tensor(positions).view({length, 3}).index_select(1, at::tensor(axes));
  return rotation_table(by_pair.mul(rotary_frequencies(config.heads.width, config.rope_theta)),
                        true);
}

}  // namespace overpaint
