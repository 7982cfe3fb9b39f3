#include "embed/chunk_encoder.h"

#include <ATen/ops/tensor.h>

#include "runtime/recovery.h"

namespace overpaint {

std::vector<CaptionChunk> chunks_of(const std::string& caption, const EmbeddingPlan& plan) {
  const size_t text_length = plan.max_tokens() / plan.chunks;
  std::vector<CaptionChunk> chunks(plan.chunks);
  for (size_t encoder = 0; encoder < plan.tokenizers.size(); ++encoder) {
    const std::vector<int> ids = plan.tokens_of(caption, encoder);
    std::vector<TokenWindow> windows =
        plan.tokenizers[encoder].windows(ids, static_cast<int>(text_length) + 2, plan.chunks);
    for (size_t at = 0; at < chunks.size(); ++at) {
      chunks[at].windows.push_back(std::move(windows[at]));
      chunks[at].is_common = at * text_length >= ids.size();
    }
  }
  return chunks;
}

ChunkEncoder::ChunkEncoder(const LoadedModel& model, const EmbedRequest& request,
                           const JobContext& job)
    : clips_(model.model().clip_encoders),
      encoders_(model.networks(NetworkRole::TextEncoder)),
      job_(job),
      clip_skip_(request.clip_skip.value_or(1)),
      batch_(request.batch.value_or(encoders_.front().target().device == Device::Cuda ? 64 : 16)) {
  int64_t chunk_bytes = 0;
  for (const ClipEncoder& clip : clips_)
    chunk_bytes += int64_t{4} * clip.config.positions * clip.config.width;
  capacity_ = std::clamp<size_t>(512 * kMebibyte / chunk_bytes, 1, 8192);
}

ChunkEncoder::Result ChunkEncoder::enqueue(const CaptionChunk& chunk) {
  std::vector<int> ids;
  for (const TokenWindow& window : chunk.windows)
    ids.insert(ids.end(), window.ids.begin(), window.ids.end());
  if (const auto found = cache_.find(ids); found != cache_.end()) {
    lru_.splice(lru_.begin(), lru_, found->second);
    return lru_.front().second;
  }
  Result result = waiting_.emplace_back(chunk, std::make_shared<ChunkStates>()).second;
  if (chunk.is_common) cache_[ids] = lru_.emplace(lru_.begin(), ids, result);
  if (cache_.size() > capacity_) {
    cache_.erase(lru_.back().first);
    lru_.pop_back();
  }
  if (std::ssize(waiting_) >= batch_) flush();
  return result;
}

void ChunkEncoder::flush() {
  std::span rest(waiting_);
  const auto run_all = [&] {
    while (!rest.empty()) {
      const size_t rows = std::min<size_t>(batch_, rest.size());
      run(rest.first(rows));
      rest = rest.subspan(rows);
    }
  };
  const auto halve_batch = [&] {
    if (batch_ == 1) return false;
    job_.observer.notice(
        str("Memory ran out, so captions are encoded ", batch_ /= 2, " at a time."));
    return true;
  };
  retry_wider(encoders_, job_,
              [&] { until_it_fits(encoders_.front(), job_, run_all, {halve_batch, {}}); });
  waiting_.clear();
}

void ChunkEncoder::run(std::span<const std::pair<CaptionChunk, Result>> waiting) {
  const int64_t rows = std::ssize(waiting);
  if (std::exchange(bound_rows_, rows) != rows) networks_ = {};
  std::vector<Tensors> outputs;
  for (size_t encoder = 0; encoder < encoders_.size(); ++encoder) {
    std::shared_ptr<Network> network = networks_.at(encoder).lock();
    if (!network) {
      const GraphShape shape{.batch = static_cast<int>(rows), .variant = clip_skip_};
      networks_.at(encoder) = network = encoders_[encoder].bind(shape, job_).network();
    }
    std::vector<int> ids;
    std::vector<int> ends;
    for (const auto& [chunk, result] : waiting) {
      ids.insert(ids.end(), chunk.windows[encoder].ids.begin(), chunk.windows[encoder].ids.end());
      ends.push_back(chunk.windows[encoder].end_position);
    }
    const at::Tensor tokens = at::tensor(ids).view({rows, 1, -1, 1});
    const at::Tensor unused =
        at::tensor(0.F).expand({rows, 1, tokens.size(2), clips_[encoder].config.width});
    outputs.push_back(network->run(
        {{"ids", tokens}, {"vectors", unused}, {"end", at::tensor(ends).view({rows, 1, 1, 1})}},
        job_.stop()));
    for (const auto& [name, output] : outputs.back()) require_finite(output, "text encoder");
  }
  for (int64_t row = 0; const auto& [chunk, result] : waiting) {
    // Clone the rows, so that a cached result does not hold its whole batch in memory.
    for (const Tensors& output : outputs)
      result->states.push_back(output.at("states")[row][0].clone());
    if (outputs.back().contains("pooled"))
      result->pooled = outputs.back().at("pooled")[row].flatten().clone();
    ++row;
  }
  encoded += rows;
}

}  // namespace overpaint
