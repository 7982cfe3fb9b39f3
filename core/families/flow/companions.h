// A lone transformer needs two more files, which ComfyUI keeps in text_encoders/ and vae/.
#pragma once

#include "families/flow/autoencoder.h"
#include "families/flow/text_encoder.h"
#include "models/library/identity.h"
#include "protocol/observer.h"

namespace overpaint::flow {

/// The text encoder or the VAE that a transformer was trained with.
struct Companion {
  FileKind kind;
  /// As `text_encoder_label` or `autoencoder_label` gives it.
  std::string label;

  /// Such as "the Qwen3 4B text encoder".
  std::string phrase() const;
};

/// Looks for each companion near the transformer's file, in the library and in the hub's cache, and
/// returns a name that `locate` takes for each. Throws MissingFiles unless all are found.
Texts find_companions(const std::vector<Companion>& companions, const std::string& family,
                      const fs::path& transformer, Observer& observer);

/// Both functions open a file or a folder. They throw InputError, naming the right companion, if it
/// holds another one.
TextEncoder open_text_encoder(const std::string& name, const Companion& wanted,
                              const std::string& family, Observer& observer);
Autoencoder open_autoencoder(const std::string& name, const Companion& wanted,
                             const std::string& family, Observer& observer);
/// The same check for the weights of an all-in-one file.
void require_companion(const WeightSource& weights, const Companion& wanted,
                       const std::string& family);

}  // namespace overpaint::flow
