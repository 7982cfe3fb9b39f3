#pragma once

#include "batch/shard.h"
#include "embed/formats.h"
#include "embed/items.h"
#include "models/model.h"

namespace overpaint {

enum class CacheFormat : uint8_t { Npy, Kohya, Safetensors };

/// A file that the job is to write.
struct CacheFile {
  int64_t number = 0;
  fs::path path;
  std::vector<CaptionItem> items;

  /// Reads the captions. Items whose caption cannot be read are removed and returned.
  std::vector<CaptionItem> read_captions();
};

/// What an embedding job writes, and where. The constructor throws InputError for a bad request.
struct EmbeddingPlan {
  EmbeddingPlan(const EmbedRequest& settings, const Model& model);

  /// Visits the files of every shard in the input's order. Their captions are not read yet.
  void each_file(
      const std::function<void(CacheFile)>& visit,
      const Notify& notify = [](const std::string&) {}) const;
  /// The caption's tokens for one text encoder, as the format's readers would make them.
  std::vector<int> tokens_of(const std::string& caption, size_t encoder) const;
  fs::path shard_path(int64_t number) const;
  size_t max_tokens() const { return layout.arrays.front().shape.front() - 2; }
  /// A hash of everything that the file's content depends on.
  std::string fingerprint_of(const CacheFile& file) const;

  EmbedRequest request;
  CacheFormat format = CacheFormat::Npy;
  Shard shard;
  /// How many windows of the text encoders a caption fills.
  int chunks = 1;
  CacheLayout layout;
  /// One for each text encoder.
  std::vector<Tokenizer> tokenizers;

 private:
  fs::path path_of(const CaptionItem& item, int64_t number) const;
};

}  // namespace overpaint
