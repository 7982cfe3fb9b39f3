#pragma once

#include <list>

#include "embed/plan.h"
#include "pipelines/loaded_model.h"

namespace overpaint {

/// One window of a caption, for each text encoder.
struct CaptionChunk {
  std::vector<TokenWindow> windows;
  /// Whether it is likely to come again.
  bool is_common = false;
};

struct ChunkStates {
  /// [positions, width] for each text encoder, in fp32.
  std::vector<at::Tensor> states;
  at::Tensor pooled;
};

/// The caption's windows: one, or as many as kohya's trainer cuts a long caption into.
std::vector<CaptionChunk> chunks_of(const std::string& caption, const EmbeddingPlan& plan);

/// Runs the text encoders on full batches, and keeps the latest common chunks, up to a bound.
class ChunkEncoder {
 public:
  using Promise = std::shared_ptr<ChunkStates>;

  ChunkEncoder(const LoadedModel& model, const EmbedRequest& request, const JobContext& job);

  /// The result is filled in once its batch has run.
  Promise ask(const CaptionChunk& chunk);
  /// Runs what is waiting, though it is less than a batch.
  void flush();
  int batch() const { return batch_; }

  int64_t encoded = 0;

 private:
  void run(std::span<const std::pair<CaptionChunk, Promise>> waiting);

  const std::vector<ClipEncoder>& clips_;
  std::vector<ManagedNetwork> encoders_;
  const JobContext& job_;
  int clip_skip_;
  int batch_;
  std::vector<std::pair<CaptionChunk, Promise>> waiting_;
  /// Bound for `bound_rows_` rows. One expires when its weights make room for the other's.
  std::array<std::weak_ptr<Network>, 2> networks_;
  int64_t bound_rows_ = 0;
  /// By their ids, the most recently used first.
  std::list<std::pair<std::vector<int>, Promise>> recent_;
  std::map<std::vector<int>, decltype(recent_)::iterator> kept_;
  size_t capacity_;
};

}  // namespace overpaint
