#include "weights/dialects.h"

#include <ATen/core/Tensor.h>

#include <algorithm>

#include "base/strings.h"
#include "weights/renaming.h"

namespace overpaint {
namespace {

NamePairs reversed(NamePairs pairs) {
  for (auto& [first, second] : pairs) std::swap(first, second);
  return pairs;
}

/// The UNet's layers outside its down and up blocks.
NamePairs unet_fixed_prefixes() {
  return {{"input_blocks.0.0.", "conv_in."},
          {"time_embed.0.", "time_embedding.linear_1."},
          {"time_embed.2.", "time_embedding.linear_2."},
          {"time_embed.cond_proj.", "time_embedding.cond_proj."},
          {"label_emb.0.0.", "add_embedding.linear_1."},
          {"label_emb.0.2.", "add_embedding.linear_2."},
          {"label_emb.weight", "class_embedding.weight"},
          {"middle_block.0.", "mid_block.resnets.0."},
          {"middle_block.1.", "mid_block.attentions.0."},
          {"middle_block.2.", "mid_block.resnets.1."},
          {"out.0.", "conv_norm_out."},
          {"out.2.", "conv_out."}};
}

NamePairs resnet_parts() {
  return {{".in_layers.0.", ".norm1."},          {".in_layers.2.", ".conv1."},
          {".out_layers.0.", ".norm2."},         {".out_layers.3.", ".conv2."},
          {".emb_layers.1.", ".time_emb_proj."}, {".skip_connection.", ".conv_shortcut."}};
}

/// Adds the pairs for one side of a UNet that has original names. These number the blocks through
/// all levels, and distilled models leave gaps in the numbers.
void pair_original_blocks(const WeightSource& unet, bool down, NamePairs& pairs) {
  constexpr int kMaxBlocks = 128;
  int level = 0;
  int index = 0;
  for (int number = 0; number < kMaxBlocks; ++number) {
    const std::string block = str(down ? "input_blocks." : "output_blocks.", number, ".");
    const std::string prefix = str(down ? "down_blocks." : "up_blocks.", level, ".");
    if (unet.has_prefix(block + "1.proj_in.")) {
      pairs.emplace_back(block + "1.", str(prefix, "attentions.", index, "."));
    }
    if (unet.has_prefix(block + "0.in_layers.")) {
      pairs.emplace_back(block + "0.", str(prefix, "resnets.", index++, "."));
    }
    for (const char* sampler : {"0.op.", "1.conv.", "2.conv."}) {
      if (!unet.has_prefix(block + sampler)) continue;
      pairs.emplace_back(block + sampler, str(prefix, down ? "down" : "up", "samplers.0.conv."));
      ++level;
      index = 0;
    }
  }
}

/// Adds the same pairs as `pair_original_blocks`, for a UNet that has diffusers' names.
void pair_diffusers_blocks(const WeightSource& unet, bool down, NamePairs& pairs) {
  const char* side = down ? "down_blocks." : "up_blocks.";
  int number = 0;
  const auto block = [&] { return str(down ? "input_blocks." : "output_blocks.", number - !down); };
  for (int level = 0; level < unet.count_numbered(side); ++level) {
    const std::string prefix = str(side, level, ".");
    for (int index = 0; index < unet.count_numbered(prefix + "resnets."); ++index) {
      ++number;
      pairs.emplace_back(block() + ".0.", str(prefix, "resnets.", index, "."));
      pairs.emplace_back(block() + ".1.", str(prefix, "attentions.", index, "."));
    }
    if (down) {
      ++number;
      pairs.emplace_back(block() + ".0.op.", prefix + "downsamplers.0.conv.");
    } else {
      pairs.emplace_back(block() + (unet.has_prefix(prefix + "attentions.") ? ".2." : ".1."),
                         prefix + "upsamplers.0.");
    }
  }
}

/// OpenCLIP stacks queries, keys and values in one tensor.
void split_attention(WeightSource& source) {
  WeightSource parts;
  for (const auto& [name, stacked] : source.tensors) {
    if (!contains(name, ".in_proj_") || stacked.shape.empty() || stacked.shape[0] % 3 != 0)
      continue;
    for (int64_t third = 0; const char* layer : {".q_proj.", ".k_proj.", ".v_proj."}) {
      const int64_t rows = stacked.shape[0] / 3;
      parts.tensors[translate(name, {}, {{".in_proj_", layer}})] =
          stacked.rows(third++ * rows, rows);
    }
  }
  std::erase_if(source.tensors,
                [](const auto& entry) { return contains(entry.first, ".in_proj_"); });
  source.absorb(std::move(parts));
}

/// OpenCLIP stores the projection as a bare matrix, which is the transpose of a Linear's weight.
void transpose_projection(WeightSource& source) {
  auto entry = source.tensors.extract("text_projection");
  if (!entry || entry.mapped().shape.size() != 2) return;
  StoredTensor& projection = source.tensors["text_projection.weight"] = entry.mapped();
  std::swap(projection.shape[0], projection.shape[1]);
  projection.read = [read = projection.read] { return read().t().contiguous(); };
}

}  // namespace

WeightSource without_wrappers(WeightSource source) {
  const std::string unet = "model.diffusion_model.";
  source.rename([](std::string name) {
    name.insert(0, ".");
    for (const char* wrapper : {".state_dict.", ".module.", "._orig_mod."}) {
      replace_first(name, wrapper, ".");
    }
    return name.substr(1);
  });
  if (source.has_prefix(unet)) return source;
  const auto nested = std::ranges::find_if(
      source.tensors, [&](const auto& entry) { return contains(entry.first, "." + unet); });
  if (nested != source.tensors.end()) {
    source.absorb(source.take(nested->first.substr(0, nested->first.find("." + unet) + 1)));
  }
  return source;
}

WeightSource standard_unet(WeightSource source) {
  NamePairs prefixes = unet_fixed_prefixes();
  pair_original_blocks(source, true, prefixes);
  pair_original_blocks(source, false, prefixes);
  const NamePairs parts = resnet_parts();
  source.rename([&](const std::string& name) { return translate(name, prefixes, parts); });
  return source;
}

std::map<std::string, std::string> original_unet_names(const WeightSource& unet) {
  NamePairs pairs = unet_fixed_prefixes();
  pair_diffusers_blocks(unet, true, pairs);
  pair_diffusers_blocks(unet, false, pairs);
  const NamePairs prefixes = reversed(pairs);
  const NamePairs parts = reversed(resnet_parts());
  std::map<std::string, std::string> names;
  for (const auto& [name, tensor] : unet.tensors) {
    names[name] = translate(name, prefixes, contains(name, ".resnets.") ? parts : NamePairs());
  }
  return names;
}

WeightSource standard_vae(WeightSource source) {
  NamePairs prefixes;
  const int levels =
      std::max(source.count_numbered("encoder.down."), source.count_numbered("decoder.up."));
  for (int level = 0; level < std::min(levels, 64); ++level) {
    prefixes.emplace_back(str("encoder.down.", level, "."),
                          str("encoder.down_blocks.", level, "."));
    prefixes.emplace_back(str("decoder.up.", level, "."),
                          str("decoder.up_blocks.", levels - 1 - level, "."));
  }
  const NamePairs parts{{".mid.block_1.", ".mid_block.resnets.0."},
                        {".mid.block_2.", ".mid_block.resnets.1."},
                        {".mid.attn_1.", ".mid_block.attentions.0."},
                        {".block.", ".resnets."},
                        {".nin_shortcut.", ".conv_shortcut."},
                        {".downsample.", ".downsamplers.0."},
                        {".upsample.", ".upsamplers.0."},
                        {".norm_out.", ".conv_norm_out."},
                        {".norm.", ".group_norm."},
                        {".q.", ".to_q."},
                        {".k.", ".to_k."},
                        {".v.", ".to_v."},
                        {".proj_out.", ".to_out.0."},
                        // The attention names of older diffusers releases.
                        {".query.", ".to_q."},
                        {".key.", ".to_k."},
                        {".value.", ".to_v."},
                        {".proj_attn.", ".to_out.0."}};
  source.rename([&](const std::string& name) { return translate(name, prefixes, parts); });
  return source;
}

WeightSource standard_clip(WeightSource source) {
  const NamePairs prefixes{{"text_model.", ""},
                           {"transformer.resblocks.", "encoder.layers."},
                           {"token_embedding.", "embeddings.token_embedding."},
                           {"positional_embedding", "embeddings.position_embedding.weight"},
                           {"ln_final.", "final_layer_norm."}};
  const NamePairs parts{{".ln_1.", ".layer_norm1."},
                        {".ln_2.", ".layer_norm2."},
                        {".attn.", ".self_attn."},
                        {".c_fc.", ".fc1."},
                        {".c_proj.", ".fc2."}};
  source.rename([&](const std::string& name) { return translate(name, prefixes, parts); });
  split_attention(source);
  transpose_projection(source);
  return source;
}

}  // namespace overpaint
