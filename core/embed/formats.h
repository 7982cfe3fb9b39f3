// Serialises embeddings in each cache format, with a blank stamp for `write_stamped` to fill in.
#pragma once

#include <map>

#include "embed/stamp.h"
#include "settings/request.h"

namespace overpaint {

/// One of the arrays that a caption is encoded into, such as "prompt_embeds".
struct ArraySpec {
  std::string name;
  std::vector<int64_t> shape;
};

/// One caption's embeddings: the bytes of each of its arrays.
using CacheRow = std::vector<std::string>;

struct CacheLayout {
  std::vector<ArraySpec> arrays;
  /// The stored dtype: "fp32", "fp16" or "bf16".
  std::string type;
  /// A hash of the text encoders' weights and of the settings that affect the embeddings.
  std::string recipe;
  Origin origin = {};

  int64_t bytes_of(const ArraySpec& array) const;
  int64_t row_bytes() const;
};

/// Returns an .npy file of a pickled dict. It names nothing that differs between NumPy 1 and 2.
std::string npy_bytes(const CacheLayout& layout, const CacheRow& row);
std::string npz_bytes(const CacheLayout& layout, const CacheRow& row);

/// Builds a shard: a safetensors file with a row per caption, and keys and captions as metadata.
class ShardBytes {
 public:
  ShardBytes(const CacheLayout& layout, const Texts& keys, const Texts& captions);

  void set_row(size_t index, const CacheRow& row);

  std::string bytes;

 private:
  /// The offset of each array in `bytes`.
  std::vector<size_t> starts_;
};

/// The metadata in a shard's header.
struct ShardListing {
  /// Reads only the header. Returns an empty listing if that is damaged.
  static ShardListing read(const fs::path& path);

  std::string recipe;
  Texts keys;
  Texts captions;
};

/// Returns a shard's rows by caption, or no rows if it was made with another recipe.
std::map<std::string, CacheRow> rows_in_shard(const CacheLayout& layout, std::string_view bytes);

}  // namespace overpaint
