#pragma once

#include "media/picture.h"
#include "models/controls.h"
#include "runtime/managed_network.h"

namespace overpaint {

/// CLIP's image encoder, which reads the pictures of an IP-Adapter.
class ImageEncoder {
 public:
  /// Reads no weights. Throws InputError.
  static NetworkSpec open(const std::string& name, Observer& observer);
  /// The name of an encoder that fits the adapter: one near its file, in the library or in the
  /// hub's cache. Throws MissingFiles, with a download, if there is none.
  static std::string find_for(const IpAdapter& adapter, Observer& observer);
  static bool fits(const WeightSource& encoder, const IpAdapter& adapter);

  explicit ImageEncoder(ManagedNetwork network) : network_(std::move(network)) {}

  const ManagedNetwork& network() const { return network_; }
  /// How many rows an adapter takes from this encoder.
  int tokens_for(const IpAdapter& adapter) const;
  /// What the adapter takes for a picture or, without one, for the negative prompt.
  at::Tensor encode(const Picture* picture, const IpAdapter& adapter, const JobContext& job) const;

 private:
  ManagedNetwork network_;
};

}  // namespace overpaint
