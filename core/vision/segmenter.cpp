#include "vision/segmenter.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include <numbers>

#include "base/numbers.h"
#include "graph/graph_json.h"
#include "media/decoding.h"
#include "media/resampling.h"
#include "models/folder_files.h"
#include "nets/blocks.h"
#include "runtime/recovery.h"
#include "vision/pixels.h"
#include "vision/transposed_convolution.h"

namespace overpaint {
namespace {

/// Tokens are padded to a multiple of this, so that one graph serves prompts of up to ten points.
constexpr int kSamTokenStep = 16;

/// Only the decoder's heads and the norms' epsilons do not show in the tensors.
SamConfig infer_sam_config(const WeightSource& encoder, const WeightSource& decoder,
                           const Config& config) {
  config["vision_config"]["hidden_act"].expect("gelu");
  config["mask_decoder_config"]["hidden_act"].expect("relu");
  config["mask_decoder_config"]["iou_head_depth"].expect("3");
  const std::string first = "transformer.layers.0.";
  SamConfig sam{.grid = encoder.size("pos_embed", 1),
                .width = encoder.size("pos_embed", 3),
                .hidden_width = encoder.size("layers.0.mlp.lin1.weight", 0),
                .epsilon = config["vision_config"]["layer_norm_eps"].number(1e-6),
                .decoder_width = decoder.size("iou_token.weight", 1),
                .decoder_hidden_width = decoder.size(first + "mlp.lin1.weight", 0),
                .cross_width = decoder.size(first + "cross_attn_token_to_image.q_proj.weight", 0),
                .decoder_heads = config["mask_decoder_config"]["num_attention_heads"].integer(8),
                .decoder_layers = decoder.count_blocks("transformer.layers.", kMaxLayers),
                .score_width = decoder.size("iou_prediction_head.proj_in.weight", 0),
                .decoder_epsilon = config["mask_decoder_config"]["layer_norm_eps"].number(1e-6)};
  sam.heads = std::max(1, sam.width / encoder.size("layers.0.attn.rel_pos_h", 1));
  for (int layer = 0, count = encoder.count_blocks("layers.", kMaxLayers); layer < count; ++layer)
    sam.windows.push_back((encoder.size(str("layers.", layer, ".attn.rel_pos_h"), 0) + 1) / 2);
  return sam;
}

NetworkSpec sam_network(const char* name, const char* title, WeightSource weights,
                        const GraphShape& shape,
                        const std::function<Graph(const GraphShape&)>& build) {
  const Graph graph = build(shape);
  weights.require(graph.weights());
  return {name,  title, NetworkRole::VisionEncoder, std::move(weights), fingerprint(graph),
          shape, build};
}

}  // namespace

struct Segmenter::Parts {
  Parts(const std::string& name, Observer& observer) {
    auto [weights, json] = open_transformers_model(name, FileKind::Segmenter, observer);
    encoder = weights.take("vision_encoder.");
    decoder = weights.take("mask_decoder.");
    tables = std::move(weights);
    if (decoder.has_prefix("hq_token"))
      throw InputError("The file ", decoder.origin, " is SAM-HQ, which Overpaint does not run.");
    config = infer_sam_config(encoder, decoder, json);
    constexpr int64_t kSide = SamConfig::kPatchSide;
    const std::string patches = "patch_embed.projection.weight";
    encoder.require({{patches, {config.width, 3, kSide, kSide}}});
    encoder.tensors.at(patches).shape = {config.width, 3 * kSide * kSide};
    for (const char* layer : {"upscale_conv1.", "upscale_conv2."})
      transposed_to_linear(decoder, layer, 2);
  }

  SamConfig config;
  WeightSource encoder;
  WeightSource decoder;
  WeightSource tables;
};

Segmenter::Segmenter(const std::string& name, const Targets& targets, Runtime& runtime,
                     Observer& observer)
    : Segmenter(Parts(name, observer), name, targets, runtime) {}

Segmenter::Segmenter(Parts parts, std::string name, const Targets& targets, Runtime& runtime)
    : name_(std::move(name)),
      target_(targets.text),
      config_(std::move(parts.config)),
      encoder_(
          sam_network("sam_encoder", "SAM encoder", std::move(parts.encoder), {{side(), side()}},
                      [config = config_](const GraphShape&) { return sam_encoder_graph(config); }),
          "sam_encoder", "SAM", targets, runtime),
      decoder_(sam_network("sam_decoder", "SAM decoder", std::move(parts.decoder),
                           {{side(), side()}, 1, kSamTokenStep},
                           [config = config_](const GraphShape& shape) {
                             return sam_decoder_graph(config, shape.tokens);
                           }),
               "sam_decoder", "SAM", targets, runtime),
      tables_(std::move(parts.tables)) {}

bool Segmenter::is_current(const std::string& name, const Targets& targets) const {
  return name == name_ && targets.text == target_ && tables_.files_are_unchanged();
}

void Segmenter::encode(const PictureFile& file, const JobContext& job) {
  if (same_bytes(file.bytes, file_)) return;
  file_.reset();
  Texts notices;
  Picture picture = decode_picture(file, notices);
  for (const std::string& notice : notices) job.observer.notice(notice);
  size_ = picture.size;
  const double scale = 1.0 * side() / std::max(size_.width, size_.height);
  const auto scaled = [&](int length) {
    return std::max(1, static_cast<int>(std::lround(length * scale)));
  };
  scaled_ = {scaled(size_.width), scaled(size_.height)};
  const at::Tensor pixels =
      at::constant_pad_nd(normalised_pixels(resize_bilinear(std::move(picture), scaled_),
                                            kImageNetMean, kImageNetDeviation),
                          {0, 0, 0, side() - scaled_.width, 0, side() - scaled_.height});
  const int64_t grid = config_.grid;
  const Tensors inputs{
      {"patches", cut_into_patches(pixels, SamConfig::kPatchSide)},
      {"positions", encoder_.spec().weights.read({"pos_embed", {1, grid, grid, config_.width}})}};
  const at::Tensor embedding = run_once(encoder_, {{side(), side()}}, inputs, job).at("embedding");

  const at::Tensor centres =
      at::arange(grid).add(0.5).div(grid).expand({1, grid, grid}).unsqueeze(3);
  decoder_inputs_ = {
      {"embedding", embedding.add(tables_.read(
                        {"prompt_encoder.no_mask_embed.weight", {1, config_.decoder_width}}))},
      {"positions", embed_positions(at::cat({centres, centres.transpose(1, 2)}, 3))}};
  file_ = file.bytes;
}

/// The last axis of `shares` holds x and y, from 0 to 1.
at::Tensor Segmenter::embed_positions(const at::Tensor& shares) const {
  const at::Tensor frequencies =
      tables_.read({"shared_image_embedding.positional_embedding", {2, config_.decoder_width / 2}});
  const at::Tensor angles = shares.mul(2).sub(1).matmul(frequencies).mul(2 * std::numbers::pi);
  return at::cat({angles.sin(), angles.cos()}, -1);
}

at::Tensor Segmenter::tokens_of(const std::vector<PromptPoint>& prompt) const {
  const int64_t width = config_.decoder_width;
  const WeightSource& decoder = decoder_.spec().weights;
  std::vector tokens{decoder.read({"iou_token.weight", {1, width}}),
                     decoder.read({"mask_tokens.weight", {SamConfig::kOutputTokens - 1, width}})};
  for (const auto& [kind, x, y] : prompt) {
    if (x < 0 || y < 0 || x > size_.width || y > size_.height)
      throw InputError("The point ", x, ",", y, " is outside the picture, which is ", size_.text(),
                       ".");
    const at::Tensor place = at::tensor(
        {x * scaled_.width / size_.width, y * scaled_.height / size_.height}, at::kFloat);
    const std::string label = str("prompt_encoder.point_embed.", static_cast<int>(kind), ".weight");
    tokens.push_back(
        embed_positions(place.add(0.5).div(side())).add(tables_.read({label, {1, width}})));
  }
  if (prompt.back().kind != PromptPoint::Kind::BoxEnd)
    tokens.push_back(tables_.read({"prompt_encoder.not_a_point_embed.weight", {1, width}}));
  return at::cat(tokens);
}

Segmenter::Segment Segmenter::segment(const std::vector<PromptPoint>& prompt,
                                      const JobContext& job) const {
  const at::Tensor tokens = tokens_of(prompt);
  const int64_t count = tokens.size(0);
  const int padded = static_cast<int>(round_up(count, kSamTokenStep));
  Tensors inputs = decoder_inputs_;
  inputs["tokens"] =
      at::constant_pad_nd(tokens, {0, 0, 0, padded - count}).view({1, 1, padded, -1});
  inputs["count"] = at::scalar_tensor(count, at::kFloat).view({1, 1, 1, 1});
  const Tensors outputs = run_once(decoder_, {{side(), side()}, 1, padded}, inputs, job);

  const at::Tensor scores = outputs.at("scores").flatten();
  const int64_t best = 1 + scores.slice(0, 1).argmax().item<int64_t>();
  at::Tensor logits =
      outputs.at("features").matmul(outputs.at(str("filter_", best)).flatten()).unsqueeze(0);
  logits = at::upsample_bilinear2d(logits, {side(), side()}, false)
               .narrow(2, 0, scaled_.height)
               .narrow(3, 0, scaled_.width);
  logits = at::upsample_bilinear2d(logits, {size_.height, size_.width}, false).contiguous();
  const float* logit = logits.const_data_ptr<float>();
  return {grey_picture(size_, [&](int64_t at) { return logit[at] > 0 ? 255 : 0; }),
          scores[best].item<double>()};
}

}  // namespace overpaint
