#include "families/flow/autoencoder.h"

#include <ATen/core/Tensor.h>

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/strings.h"
#include "families/flow/latent_statistics.h"
#include "models/folder_files.h"
#include "models/vae_inference.h"
#include "nets/blocks.h"
#include "weights/dialects.h"
#include "weights/renaming.h"

namespace overpaint::flow {
namespace {

constexpr const char* kFlux2Means = "bn.running_mean";

bool is_wan(const WeightSource& source) {
  return source.has("decoder.norm_out.gamma") || source.has("decoder.head.0.gamma");
}

std::vector<float> floats_of(const at::Tensor& values) {
  return {values.const_data_ptr<float>(), values.const_data_ptr<float>() + values.numel()};
}

std::vector<float> read_statistic(const Config& list, std::span<const double> usual, int channels) {
  std::vector<float> values;
  for (const Config& item : list.spread(channels)) {
    const auto fallback =
        std::ssize(usual) == channels ? std::optional(usual[values.size()]) : std::nullopt;
    values.push_back(static_cast<float>(item.number(fallback)));
  }
  return values;
}

Autoencoder wan_autoencoder(const Config& config, WeightSource weights) {
  using Values = std::span<const double>;
  const WanVaeConfig vae = WanVaeConfig::read(config);
  const bool is_21 = config["_class_name"].text("") == "AutoencoderKLQwenImage21";
  return {vae,
          {.channels = vae.latent_channels,
           .size_factor = vae.size_factor(),
           .needs_vae = true,
           .means = read_statistic(config["latents_mean"],
                                   is_21 ? Values(kQwen21Means) : kQwenMeans, vae.latent_channels),
           .deviations = read_statistic(config["latents_std"],
                                        is_21 ? Values(kQwen21Deviations) : kQwenDeviations,
                                        vae.latent_channels),
           .has_alpha = vae.pixel_channels == 4},
          std::move(weights)};
}

Autoencoder flux1_autoencoder(const VaeConfig& vae, double shift, WeightSource weights) {
  return {vae,
          {.channels = vae.latent_channels,
           .size_factor = vae.size_factor(),
           .scaling_factor = vae.scaling_factor,
           .needs_vae = true,
           .means = std::vector(vae.latent_channels, static_cast<float>(shift)),
           .deviations = std::vector(vae.latent_channels, 1.F)},
          std::move(weights)};
}

/// FLUX.2 keeps the statistics of its patches in a batch norm.
Autoencoder flux2_autoencoder(VaeConfig vae, double epsilon, WeightSource weights) {
  vae.patches = true;
  const int channels = 4 * vae.latent_channels;
  const LatentFormat format{
      .channels = channels,
      .size_factor = vae.size_factor(),
      .needs_vae = true,
      .means = floats_of(weights.read({kFlux2Means, {channels}})),
      .deviations = floats_of(weights.read({"bn.running_var", {channels}}).add(epsilon).sqrt()),
      .samples_posterior = false};
  weights.take("bn.");
  return {vae, format, std::move(weights)};
}

/// The width of each level of the decoder, from the largest picture to the smallest.
std::vector<int> decoder_widths(const WeightSource& vae) {
  std::vector<int> widths(vae.count_blocks("decoder.up_blocks.", kMaxLevels));
  for (size_t level = widths.size(); int& width : widths)
    width = vae.size(str("decoder.up_blocks.", --level, ".resnets.0.conv1.weight"), 0);
  return widths;
}

Json infer_wan_config(const WeightSource& vae) {
  std::vector<int> multipliers = decoder_widths(vae);
  const int decoder_base = multipliers.front();
  for (int& multiplier : multipliers) multiplier /= decoder_base;
  const int pixel_channels = vae.size("encoder.conv_in.weight", 1);
  return {{"_class_name", autoencoder_label(vae) == kQwen21Vae ? "AutoencoderKLQwenImage21"
                                                               : "AutoencoderKLQwenImage"},
          {"base_dim", vae.size("encoder.conv_in.weight", 0)},
          {"decoder_base_dim", decoder_base},
          {"dim_mult", multipliers},
          {"num_res_blocks", vae.count_numbered("decoder.up_blocks.0.resnets.") - 1},
          {"z_dim", vae.size("decoder.conv_in.weight", 1)},
          {"in_channels", pixel_channels},
          {"input_channels", pixel_channels}};
}

}  // namespace

Autoencoder Autoencoder::of_folder(ModelFiles& files, const std::string& folder) {
  const Config config = Config::read(files.require({folder + "config.json"}));
  const std::string name = config["_class_name"].text("");
  WeightSource weights = standard_autoencoder(read_weights(files, folder));
  if (name.starts_with("AutoencoderKLQwenImage"))
    return wan_autoencoder(config, std::move(weights));
  if (name != "AutoencoderKLFlux2")
    return flux1_autoencoder(VaeConfig::read(config), config["shift_factor"].number(0),
                             std::move(weights));
  config["patch_size"].expect("[2,2]");
  return flux2_autoencoder(VaeConfig::read(config, name), config["batch_norm_eps"].number(1e-4),
                           std::move(weights));
}

Autoencoder Autoencoder::of_file(WeightSource weights) {
  if (is_wan(weights)) {
    const Config config = Config::parse(json_text(infer_wan_config(weights)), weights.origin);
    return wan_autoencoder(config, std::move(weights));
  }
  VaeConfig vae = infer_vae(weights);
  vae.decoder_widths = decoder_widths(weights);
  if (vae.decoder_widths.size() != vae.widths.size())
    throw InputError("The VAE ", weights.origin, " has halves of different depths.");
  if (weights.has(kFlux2Means)) return flux2_autoencoder(vae, 1e-4, std::move(weights));
  vae.scaling_factor = kFlux1ScalingFactor;
  return flux1_autoencoder(vae, kFlux1ShiftFactor, std::move(weights));
}

Graph Autoencoder::encoder_graph(Size picture) const {
  return std::visit(
      [&](const auto& vae) { return vae_encoder_graph(vae, picture.height, picture.width); },
      config);
}

Graph Autoencoder::decoder_graph(Size picture) const {
  const Shape latents = format.shape(picture, 1);
  return std::visit(
      [&](const auto& vae) { return vae_decoder_graph(vae, latents.height, latents.width); },
      config);
}

std::vector<Weight> Autoencoder::used_weights() const {
  const Size smallest{format.size_factor, format.size_factor};
  std::vector<Weight> all = encoder_graph(smallest).weights();
  std::ranges::move(decoder_graph(smallest).weights(), std::back_inserter(all));
  return all;
}

WeightSource standard_autoencoder(WeightSource source) {
  if (is_wan(source)) return standard_wan_vae(std::move(source));
  // The makers of FLUX.2 keep these two layers inside the halves.
  const Dialect flux2{
      {{"encoder.quant_conv.", "quant_conv."}, {"decoder.post_quant_conv.", "post_quant_conv."}}};
  return standard_vae(flux2.standardise(std::move(source)));
}

std::string autoencoder_label(const WeightSource& weights) {
  if (!weights.has("decoder.conv_in.weight")) return "";
  if (is_wan(weights))
    return weights.has_prefix("encoder.down_blocks.0.resnets.") ? kQwen21Vae : kQwenVae;
  if (weights.has(kFlux2Means)) return kFlux2Vae;
  return weights.size("decoder.conv_in.weight", 1) == 16 ? kFlux1Vae : "";
}

}  // namespace overpaint::flow
