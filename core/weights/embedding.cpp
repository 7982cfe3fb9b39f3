#include "weights/embedding.h"

#include "base/strings.h"

namespace overpaint {

std::optional<Embedding> Embedding::read(const WeightSource& source, const std::string& name) {
  Embedding embedding{{name}, {}};
  if (source.has("clip_l") && source.has("clip_g")) {
    embedding.matrices = {source.tensors.at("clip_l"), source.tensors.at("clip_g")};
  } else if (source.has_prefix("string_to_param.")) {
    embedding.matrices = {source.tensors.lower_bound("string_to_param.")->second};
  } else if (source.tensors.size() == 1) {
    const auto& [key, matrix] = *source.tensors.begin();
    embedding.matrices = {matrix};
    // diffusers names the tensor by its token.
    if (!key.empty() && key != "emb_params") embedding.triggers.push_back(key);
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
