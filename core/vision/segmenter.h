#pragma once

#include <ATen/core/Tensor.h>

#include "media/picture.h"
#include "nets/sam.h"
#include "runtime/managed_network.h"

namespace overpaint {

/// A point of a prompt for SAM, in the picture's pixels.
struct PromptPoint {
  /// The values are SAM's labels.
  enum class Kind : uint8_t { Outside, Inside, BoxStart, BoxEnd };

  Kind kind;
  double x;
  double y;
};

/// SAM, from a file or a folder of transformers. It remembers the embedding of one picture, so that
/// each further prompt runs only the small decoder.
class Segmenter {
 public:
  struct Segment {
    /// The object is white, and the rest black.
    Picture mask;
    double score;
  };

  /// Reads no weights. Throws InputError.
  Segmenter(const std::string& name, const Targets& targets, Runtime& runtime, Observer& observer);

  /// True if this is what the constructor would make of those arguments now.
  bool is_current(const std::string& name, const Targets& targets) const;
  /// They must have been declared to the runtime before `encode` and `segment`.
  std::vector<ManagedNetwork> networks() const { return {encoder_, decoder_}; }

  /// Does nothing for the picture that was encoded last.
  void encode(const PictureFile& file, const JobContext& job);
  /// The best-scoring mask in the encoded picture. A box's two corners come last.
  Segment segment(const std::vector<PromptPoint>& prompt, const JobContext& job) const;

 private:
  struct Parts;

  Segmenter(Parts parts, std::string name, const Targets& targets, Runtime& runtime);

  int side() const { return config_.grid * SamConfig::kPatchSide; }
  at::Tensor embed_positions(const at::Tensor& shares) const;
  at::Tensor tokens_of(const std::vector<PromptPoint>& prompt) const;

  std::string name_;
  Target target_;
  SamConfig config_;
  ManagedNetwork encoder_;
  ManagedNetwork decoder_;
  /// The prompt encoder's small tables, which no graph reads.
  WeightSource tables_;

  Blob file_;
  /// The picture's own size, and the size at which the encoder saw it.
  Size size_;
  Size scaled_;
  Tensors decoder_inputs_;
};

}  // namespace overpaint
