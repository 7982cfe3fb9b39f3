#include "embed/chunk_encoder.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include "runtime/recovery.h"

namespace overpaint {

std::vector<CaptionChunk> chunks_of(const std::string& caption, const EmbeddingPlan& plan) {
  if (plan.language)
    return {{{{plan.language->tokenize(caption, plan.max_tokens()).ids}}, caption.empty()}};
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

ChunkEncoder::ChunkEncoder(const LoadedModel& model, const EmbeddingPlan& plan,
                           const JobContext& job)
    : plan_(plan),
      clips_(model.model().clip_encoders),
      encoders_(model.networks(NetworkRole::TextEncoder)),
      job_(job),
      clip_skip_(plan.request.clip_skip.value_or(1)) {
  const int usual_batch = encoders_.front().target().device == Device::Cuda ? 64 : 16;
  // A language model's captions are longer, and their states far wider.
  batch_ = plan.request.batch.value_or(plan.language ? usual_batch / 4 : usual_batch);
  int64_t chunk_bytes =
      plan.language ? 4 * static_cast<int64_t>(plan.max_tokens()) * plan.language->states_width()
                    : 0;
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
      plan_.language ? run_language_model(rest.first(rows)) : run_clip(rest.first(rows));
      encoded += static_cast<int64_t>(rows);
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

std::shared_ptr<Network> ChunkEncoder::bound_network(size_t encoder, const GraphShape& shape) {
  if (std::exchange(bound_shape_, shape) != shape) networks_ = {};
  std::shared_ptr<Network> network = networks_.at(encoder).lock();
  if (!network)
    networks_.at(encoder) = network = encoders_[encoder].bind(shape, job_, Caching::Skip).network();
  return network;
}

void ChunkEncoder::run_language_model(Waiting waiting) {
  const LanguageEncoder& language = *plan_.language;
  const auto limit = static_cast<int>(plan_.max_tokens());
  const auto rows_of = [&](const CaptionChunk& chunk) {
    return language.kept_rows(std::ssize(chunk.windows.front().ids), limit);
  };
  int length = 0;
  for (const auto& [chunk, result] : waiting)
    length = std::max(length, padded_length(language.skipped_tokens() + rows_of(chunk)));

  std::map<std::string, std::vector<at::Tensor>> by_caption;
  for (const auto& [chunk, result] : waiting) {
    for (const auto& [name, input] :
         language.inputs(chunk.windows.front().ids, length, encoders_.front().spec().weights))
      by_caption[name].push_back(input);
  }
  Tensors inputs;
  for (const auto& [name, parts] : by_caption) inputs[name] = at::cat(parts);
  const Tensors outputs =
      bound_network(0, {.batch = static_cast<int>(waiting.size()), .tokens = length})
          ->run(inputs, job_.stop());
  for (const auto& [name, output] : outputs) require_finite(output, "text encoder");

  for (int64_t entry = 0; const auto& [chunk, result] : waiting) {
    result->states = {language.states(outputs, entry++, rows_of(chunk))};
    result->summary = at::arange(limit).lt(rows_of(chunk)).to(at::kFloat);
  }
}

void ChunkEncoder::run_clip(Waiting waiting) {
  const int64_t rows = std::ssize(waiting);
  std::vector<Tensors> outputs;
  for (size_t encoder = 0; encoder < encoders_.size(); ++encoder) {
    const auto network =
        bound_network(encoder, {.batch = static_cast<int>(rows), .variant = clip_skip_});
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
      result->summary = outputs.back().at("pooled")[row].flatten().clone();
    ++row;
  }
}

}  // namespace overpaint
