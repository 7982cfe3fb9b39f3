#include "weights/embedding.h"

#include <algorithm>

namespace overpaint {
namespace {

/// Returns the names of the embedding's tensors, if the file has a known trainer's layout.
std::vector<std::string> usual_embedding_keys(const WeightSource& source) {
  static const std::vector<std::vector<std::string>> layouts = {
      {"clip_l", "clip_g"}, {"text_encoders_0", "text_encoders_1"},
      {"emb_params"},       {"emp_params"},
      {"clip_l"},           {"clip_h"}};
  for (const std::vector<std::string>& keys : layouts) {
    if (std::ranges::all_of(keys, [&](const std::string& key) { return source.has(key); })) {
      return keys;
    }
  }
  if (!source.has_prefix("string_to_param.")) return {};
  return {source.tensors.lower_bound("string_to_param.")->first};
}

}  // namespace

std::optional<Embedding> Embedding::read(const WeightSource& source, const std::string& name) {
  Embedding embedding{{name}, {}};
  std::vector<std::string> keys = usual_embedding_keys(source);
  if (keys.empty() && source.tensors.size() == 1) {
    keys = {source.tensors.begin()->first};
    // diffusers names the tensor by its token.
    if (!keys.front().empty()) embedding.triggers.push_back(keys.front());
  }
  for (const std::string& key : keys) embedding.matrices.push_back(source.tensors.at(key));
  for (const auto& [key, tensor] : source.tensors) {
    // A1111 also saves its placeholder's token id, which is not needed and so is not reported.
    if (std::ranges::count(keys, key) == 0 && !key.starts_with("string_to_token.")) {
      embedding.ignored.push_back(key);
    }
  }
  for (StoredTensor& matrix : embedding.matrices) {
    if (matrix.shape.size() == 1) matrix.shape.insert(matrix.shape.begin(), 1);
    if (matrix.shape.size() != 2 || matrix.elements() == 0) return std::nullopt;
    if (matrix.shape[0] != embedding.vectors()) return std::nullopt;
  }
  return embedding.matrices.empty() ? std::nullopt : std::optional(embedding);
}

std::vector<Embedding> Embedding::bundled_in(WeightSource lora) {
  WeightSource bundle = lora.take("bundle_emb.");
  std::vector<Embedding> embeddings;
  while (!bundle.tensors.empty()) {
    const std::string& first = bundle.tensors.begin()->first;
    const std::string name = first.substr(0, first.find('.'));
    bundle.tensors.erase(name);
    if (auto embedding = read(bundle.take(name + "."), name)) embeddings.push_back(*embedding);
  }
  return embeddings;
}

int64_t Embedding::context_width() const {
  int64_t width = 0;
  for (const StoredTensor& matrix : matrices) width += matrix.shape[1];
  return width;
}

}  // namespace overpaint
