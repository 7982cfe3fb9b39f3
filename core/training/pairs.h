// A folder of paired latents: one file for each picture, and an index.
#pragma once

#include "base/json.h"
#include "models/adapter.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Encodes those pictures of the request's input that `folder` lacks, and then writes its index.
/// It throws InputError if that would replace the index of other pairs, unless it may overwrite.
/// A request to check only finds the pictures and opens the VAEs.
Json prepare_pairs(const PairsRequest& request, const fs::path& folder, Observer& observer);

/// What the request's pictures are cropped to.
Size source_size_of(const PairSettings& request);

/// Whether the name stands for a VAE even if there is a file of that name.
bool is_built_in_vae(const std::string& name);

class Pairs {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kIndex = "pairs.json";

  /// NCHW.
  struct Batch {
    at::Tensor source;
    at::Tensor target;
  };

  /// Throws InputError.
  explicit Pairs(const fs::path& folder);

  Batch read(std::span<const std::string> names, c10::Device device) const;

  Adapter::Kind kind;
  /// The VAE that decodes the targets.
  std::string target_vae;
  /// Equal for the same pairs.
  std::string fingerprint;
  Texts training;
  Texts held_out;

 private:
  fs::path folder_;
  Sizes source_shape_;
  Sizes target_shape_;
};

}  // namespace overpaint
