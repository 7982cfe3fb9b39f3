#pragma once

#include "batch/shard.h"
#include "embed/formats.h"
#include "embed/items.h"
#include "models/language_encoder.h"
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
  /// How many of the caption's tokens count against `max_tokens`.
  size_t count_tokens(const std::string& caption) const;
  /// The end of a caption that is too long, from the first word that does not fit.
  std::string cut_off_text(const std::string& caption) const;
  /// The most bytes that a caption can have and be sure to fit.
  size_t bytes_that_fit() const;
  fs::path shard_path(int64_t number) const;
  size_t max_tokens() const { return layout.arrays.front().shape.front() - (language ? 0 : 2); }
  /// A hash of everything that the file's content depends on.
  std::string fingerprint_of(const CacheFile& file) const;

  EmbedRequest request;
  CacheFormat format = CacheFormat::Npy;
  Shard shard;
  /// How many windows of the text encoders a caption fills.
  int chunks = 1;
  CacheLayout layout;
  /// One for each CLIP text encoder.
  std::vector<Tokenizer> tokenizers;
  /// Set instead for a model whose text encoder is a language model.
  std::shared_ptr<const LanguageEncoder> language;

 private:
  /// These two fill in `chunks` and the arrays, and return a hash of the text encoders.
  std::string plan_for_clip(const Model& model);
  std::string plan_for_language_model(const Model& model);
  fs::path path_of(const CaptionItem& item, int64_t number) const;
};

}  // namespace overpaint
