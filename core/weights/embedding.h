#pragma once

#include "weights/source.h"

namespace overpaint {

/// A textual inversion: learned vectors that replace a trigger word in a prompt.
struct Embedding {
  /// The words that activate the embedding.
  std::vector<std::string> triggers;
  /// One matrix of [vectors, width] for each text encoder.
  std::vector<StoredTensor> matrices;
  /// The names of the file's other tensors, which are not used.
  std::vector<std::string> ignored = {};

  /// Reads the file as an embedding, or returns nullopt if it is none. `name` is the first trigger.
  static std::optional<Embedding> read(const WeightSource& source, const std::string& name);
  /// Returns the embeddings that a LoRA file bundles under "bundle_emb.".
  static std::vector<Embedding> bundled_in(WeightSource lora);

  int64_t vectors() const { return matrices.front().shape[0]; }
  int64_t context_width() const;
};

}  // namespace overpaint
