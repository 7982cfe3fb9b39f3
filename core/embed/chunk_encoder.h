#pragma once

#include <list>

#include "embed/plan.h"
#include "pipelines/loaded_model.h"

namespace overpaint {

/// One window of a caption, for each text encoder.
struct CaptionChunk {
  std::vector<TokenWindow> windows;
  /// True if the chunk is likely to occur again, so that its result is worth caching.
  bool is_common = false;
};

struct ChunkStates {
  /// [positions, width] for each text encoder, in fp32.
  std::vector<at::Tensor> states;
  /// CLIP's pooled vector, or a language model's mask, which is 1 for each row that is not padding.
  at::Tensor summary;
};

/// The caption's windows: one, or as many as kohya's trainer cuts a long caption into.
std::vector<CaptionChunk> chunks_of(const std::string& caption, const EmbeddingPlan& plan);

/// Runs the text encoders on full batches, and caches the results of recent common chunks.
class ChunkEncoder {
 public:
  using Result = std::shared_ptr<ChunkStates>;

  ChunkEncoder(const LoadedModel& model, const EmbeddingPlan& plan, const JobContext& job);

  /// The result is filled in once its batch has run.
  Result enqueue(const CaptionChunk& chunk);
  /// Encodes the queued chunks, even if they are less than a batch.
  void flush();
  int batch() const { return batch_; }

  int64_t encoded = 0;

 private:
  using Waiting = std::span<const std::pair<CaptionChunk, Result>>;

  void run_clip(Waiting waiting);
  void run_language_model(Waiting waiting);
  std::shared_ptr<Network> bound_network(size_t encoder, const GraphShape& shape);

  const EmbeddingPlan& plan_;

  const std::vector<ClipEncoder>& clips_;
  std::vector<ManagedNetwork> encoders_;
  const JobContext& job_;
  int clip_skip_;
  int batch_ = 1;
  std::vector<std::pair<CaptionChunk, Result>> waiting_;
  /// The encoders, bound for `bound_shape_`. A pointer expires if its weights are evicted.
  std::array<std::weak_ptr<Network>, 2> networks_;
  GraphShape bound_shape_;
  /// The cached results with their token ids, the most recently used first.
  std::list<std::pair<std::vector<int>, Result>> lru_;
  std::map<std::vector<int>, decltype(lru_)::iterator> cache_;
  size_t capacity_;
};

}  // namespace overpaint
