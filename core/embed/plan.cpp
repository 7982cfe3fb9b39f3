#include "embed/plan.h"

#include <bit>
#include <iomanip>

#include "base/errors.h"
#include "base/numbers.h"
#include "graph/graph_json.h"
#include "text/kohya_text.h"

namespace overpaint {
namespace {

std::vector<ArraySpec> arrays_of(CacheFormat format, const std::vector<ClipEncoder>& encoders,
                                 int chunks) {
  const int64_t tokens = int64_t{chunks} * (encoders.front().config.positions - 2) + 2;
  const bool is_kohya = format == CacheFormat::Kohya;
  std::vector<ArraySpec> arrays;
  for (const ClipEncoder& encoder : encoders) {
    if (is_kohya || arrays.empty())
      arrays.push_back(
          {is_kohya ? str("hidden_state", arrays.size() + 1) : "prompt_embeds", {tokens, 0}});
    arrays.back().shape[1] += encoder.config.width;
  }
  if (encoders.back().is_pooled)
    arrays.push_back(
        {is_kohya ? "pool2" : "pooled_prompt_embeds", {encoders.back().config.projection_width}});
  return arrays;
}

/// Hashes the weights' values, so that moving, copying or converting a model keeps its digest.
std::string digest_of_encoder(const std::string& shape, const WeightSource& source,
                              const std::vector<Weight>& weights) {
  static std::map<std::pair<std::string, size_t>, std::string> digests;
  std::string& digest = digests[{shape, source.version()}];
  if (digest.empty()) digest = sha256_text(shape + source.checksums(weights));
  return digest;
}

}  // namespace

std::vector<CaptionItem> CacheFile::read_captions() {
  for (CaptionItem& item : items) item.read_caption();
  const auto unread =
      std::ranges::stable_partition(items, &std::string::empty, &CaptionItem::problem);
  std::vector<CaptionItem> dropped(unread.begin(), unread.end());
  items.erase(unread.begin(), unread.end());
  return dropped;
}

EmbeddingPlan::EmbeddingPlan(const EmbedRequest& settings, const Model& model)
    : request(settings), shard(Shard::parse(settings.shard)), language(model.language_encoder) {
  if (request.format == "kohya") format = CacheFormat::Kohya;
  if (request.format == "safetensors") format = CacheFormat::Safetensors;
  layout.type = request.store_dtype.value_or("fp32");
  if (format == CacheFormat::Safetensors && !request.output)
    throw InputError("The safetensors format needs an output folder.");
  if (format != CacheFormat::Safetensors && request.store_dtype == "bf16")
    throw InputError("NumPy has no bf16: store fp16, or use the safetensors format.");

  const std::string digests = language ? plan_for_language_model(model) : plan_for_clip(model);
  // A precision that the engine chose is not hashed, since it may differ among a cluster's nodes.
  const std::string recipe = str(static_cast<int>(format), " ", chunks, " ", layout.type, " ",
                                 request.text_dtype.value_or(request.dtype.value_or("")), digests);
  layout.recipe = sha256_text(recipe).substr(0, 24);
  layout.origin = Origin::of(layout.recipe, original_input(request));
}

std::string EmbeddingPlan::plan_for_clip(const Model& model) {
  for (const ClipEncoder& encoder : model.clip_encoders) tokenizers.push_back(encoder.tokenizer);
  const int tokens = request.tokens.value_or(75);
  if (tokens != 75 && tokens != 150 && tokens != 225)
    throw InputError("The number of tokens must be 75, 150 or 225, not ", tokens, ".");
  if (tokens > 75 && format != CacheFormat::Kohya)
    throw InputError("Only the kohya format holds more than 75 tokens.");
  chunks = tokens / 75;
  // kohya's trainer pads for SDXL's second encoder with id 0, whatever the model's files say.
  if (format == CacheFormat::Kohya && tokenizers.size() == 2)
    tokenizers.back() = tokenizers.back().padded_with("!");
  layout.arrays = arrays_of(format, model.clip_encoders, chunks);

  std::string digests;
  for (size_t index = 0; const NetworkSpec& spec : model.networks()) {
    if (spec.role != NetworkRole::TextEncoder) continue;
    const Graph graph = spec.build({.variant = request.clip_skip.value_or(1)});
    digests += digest_of_encoder(str(fingerprint(graph), " ", tokenizers[index++].pad_token()),
                                 spec.weights, graph.weights());
  }
  return digests;
}

std::string EmbeddingPlan::plan_for_language_model(const Model& model) {
  constexpr int kFewestTokens = 16;
  constexpr int kMostTokens = 4096;
  if (format == CacheFormat::Kohya)
    throw InputError("The kohya format holds only CLIP's states: use npy or safetensors for this ",
                     model.family, " model.");
  if (request.clip_skip)
    throw InputError("The setting clip-skip does not apply to this ", model.family, " model.");
  const int tokens = request.tokens.value_or(512);
  if (tokens < kFewestTokens || tokens > kMostTokens)
    throw InputError("The number of tokens must be ", kFewestTokens, " to ", kMostTokens, ", not ",
                     tokens, ".");
  layout.arrays = {{"prompt_embeds", {tokens, language->states_width()}},
                   {"prompt_embeds_mask", {tokens}}};

  const PromptTemplate& form = language->prompt_template;
  const std::string shape =
      str(fingerprint(language->graph({})), " ", language->config.rope_theta, " ", tokens, " ",
          form.keeps_padding, " ", join(language->tokenize("").ids));
  return digest_of_encoder(shape, model.weights.at("text_encoder"), language->weights());
}

void EmbeddingPlan::each_file(const std::function<void(CacheFile)>& visit,
                              const Notify& notify) const {
  const size_t shard_rows =
      std::clamp<size_t>(std::bit_floor<size_t>(512 * kMebibyte / layout.row_bytes()), 1, 4096);
  const size_t rows = format == CacheFormat::Safetensors ? shard_rows : 1;
  CacheFile file;
  each_caption_item(
      request,
      [&](CaptionItem item) {
        if (file.items.empty()) file.path = path_of(item, file.number);
        file.items.push_back(std::move(item));
        if (file.items.size() == rows) visit(std::exchange(file, {file.number + 1, {}, {}}));
      },
      notify);
  if (!file.items.empty()) visit(std::move(file));
}

std::vector<int> EmbeddingPlan::tokens_of(const std::string& caption, size_t encoder) const {
  const Tokenizer& tokenizer = tokenizers[encoder];
  if (format != CacheFormat::Kohya) return tokenizer.encode_as_transformers(caption);
  // kohya's trainer sets its pad token after loading the tokenizer, so "!" stays a word.
  return tokenizer.padded_with(Tokenizer::kEndToken)
      .encode_as_transformers(cleaned_as_kohya(caption));
}

size_t EmbeddingPlan::count_tokens(const std::string& caption) const {
  if (!language) return tokens_of(caption, tokenizers.size() - 1).size();
  const TokenizedPrompt tokenized = language->tokenize(caption, max_tokens());
  return tokenized.ids.size() + tokenized.dropped - language->skipped_tokens();
}

std::string EmbeddingPlan::cut_off_text(const std::string& caption) const {
  // Scripts without spaces may be cut before any character that is not ASCII.
  constexpr unsigned char kFirstOfSeveralBytes = 0xc0;
  std::vector<size_t> cuts{0};
  for (size_t at = 1; at < caption.size(); ++at) {
    const auto byte = static_cast<unsigned char>(caption[at]);
    if (byte == ' ' || byte == ',' || byte >= kFirstOfSeveralBytes) cuts.push_back(at);
  }
  const auto fits = [&](size_t at) { return count_tokens(caption.substr(0, at)) <= max_tokens(); };
  return caption.substr(*std::prev(std::partition_point(cuts.begin() + 1, cuts.end(), fits)));
}

size_t EmbeddingPlan::bytes_that_fit() const {
  // A token takes at least one byte. Unicode's normalisation can triple a text's bytes.
  return language ? (max_tokens() - std::min(max_tokens(), count_tokens(""))) / 3 : max_tokens();
}

fs::path EmbeddingPlan::shard_path(int64_t number) const {
  return fs::path(request.output.value()) /
         str("embeddings-", std::setw(5), std::setfill('0'), number, ".safetensors");
}

std::string EmbeddingPlan::fingerprint_of(const CacheFile& file) const {
  std::string content = layout.recipe;
  for (const CaptionItem& item : file.items) {
    content += '\0' + item.caption;
    if (format == CacheFormat::Safetensors) content += '\0' + item.key;
    // For such a caption kohya's tokens differ from transformers', so older files must be stale.
    if (format == CacheFormat::Kohya &&
        (contains(item.caption, "!") || cleaned_as_kohya(item.caption) != item.caption))
      content += str('\0', "kohya's tokens");
  }
  return sha256_text(content);
}

fs::path EmbeddingPlan::path_of(const CaptionItem& item, int64_t number) const {
  if (format == CacheFormat::Safetensors) return shard_path(number);
  if (!request.output && item.picture.empty() && item.problem.empty()) {
    throw InputError("Prompts have no picture to lie beside, so they need an output folder.");
  }
  fs::path path = request.output ? fs::path(*request.output) / item.key
                                 : fs::path(item.picture.empty() ? item.key : item.picture);
  return path.replace_extension().concat(format == CacheFormat::Npy ? "_xl.npy"
                                                                    : "_te_outputs.npz");
}

}  // namespace overpaint
