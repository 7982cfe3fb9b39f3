#include "models/clip_encoder.h"

namespace overpaint {

const Tokenizer& clip_tokenizer() {
  const fs::path folder = resource_folder() / "clip";
  static const Tokenizer clip(Vocabulary::read(folder / "vocab.json", folder / "merges.txt"), "");
  return clip;
}

}  // namespace overpaint
