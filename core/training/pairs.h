// A folder of paired latents: one file for each picture, and an index.
#pragma once

#include <span>

#include "models/adapter.h"
#include "protocol/replies.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Encodes the input's pictures that `folder` has no pair for, and then writes the index. Throws
/// InputError if the folder holds another data set, unless the request sets `overwrite`. With
/// `check` set, it only lists the pictures and opens the VAEs.
reply::Training::Pairs prepare_pairs(const PairsRequest& request, const fs::path& folder,
                                     Observer& observer);

/// Returns the picture size from which the source latents are encoded.
Size source_size_of(const PairSettings& request);

/// True for a VAE name, such as "xl", that takes precedence over a file of the same name.
bool is_built_in_vae(const std::string& name);

class Pairs {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kIndex = "pairs.json";

  /// Source and target latents, in NCHW layout.
  struct Batch {
    at::Tensor source;
    at::Tensor target;
  };

  /// Reads the folder's index. Throws InputError.
  explicit Pairs(const fs::path& folder);

  Batch read(std::span<const std::string> names, c10::Device device) const;

  Adapter::Kind kind;
  /// The VAE that decodes the targets.
  std::string target_vae;
  /// A hash of the pairs' names, which identifies the data set.
  std::string fingerprint;
  Texts training;
  Texts held_out;

 private:
  fs::path folder_;
  Sizes source_shape_;
  Sizes target_shape_;
};

}  // namespace overpaint
