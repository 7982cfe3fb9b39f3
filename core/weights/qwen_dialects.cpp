// The names of Qwen's VAEs and language models. dialects.h declares these functions.
#include <ATen/core/Tensor.h>
#include <ATen/ops/stack.h>

#include "base/strings.h"
#include "weights/dialects.h"
#include "weights/renaming.h"

namespace overpaint {
namespace {

/// Wan 2.1 numbers the blocks of its decoder through all levels.
void pair_flat_wan_blocks(const WeightSource& vae, NamePairs& prefixes) {
  int level = 0;
  int index = 0;
  for (int number = 0; number < vae.count_numbered("decoder.upsamples."); ++number) {
    const std::string block = str("decoder.upsamples.", number, ".");
    if (vae.has_prefix(block + "resample.")) {
      prefixes.emplace_back(block, str("decoder.up_blocks.", level++, ".upsamplers.0."));
      index = 0;
    } else {
      prefixes.emplace_back(block, str("decoder.up_blocks.", level, ".resnets.", index++, "."));
    }
  }
  prefixes.emplace_back("encoder.downsamples.", "encoder.down_blocks.");
}

/// Wan 2.2 has a list of blocks in each level. `way` is "up" or "down".
void pair_nested_wan_blocks(const WeightSource& vae, const std::string& half,
                            const std::string& way, NamePairs& prefixes) {
  for (int level = 0; level < vae.count_numbered(str(half, way, "samples.")); ++level) {
    const std::string blocks = str(half, way, "samples.", level, ".", way, "samples.");
    for (int index = 0; index < vae.count_numbered(blocks); ++index) {
      const std::string block = str(blocks, index, ".");
      const std::string name =
          vae.has_prefix(block + "resample.") ? way + "sampler." : str("resnets.", index, ".");
      prefixes.emplace_back(block, str(half, way, "_blocks.", level, ".", name));
    }
  }
}

/// llama.cpp's names for a language model. Qwen's rows are not permuted, as Llama's are.
Dialect llama_cpp_text() {
  return {{{"token_embd.", "embed_tokens."},
           {"output_norm.", "norm."},
           {"output.", "lm_head."},
           {"blk.", "layers."}},
          {{".attn_norm.", ".input_layernorm."},
           {".attn_q.", ".self_attn.q_proj."},
           {".attn_k.", ".self_attn.k_proj."},
           {".attn_v.", ".self_attn.v_proj."},
           {".attn_output.", ".self_attn.o_proj."},
           {".attn_q_norm.", ".self_attn.q_norm."},
           {".attn_k_norm.", ".self_attn.k_norm."},
           {".ffn_norm.", ".post_attention_layernorm."},
           {".ffn_gate.", ".mlp.gate_proj."},
           {".ffn_up.", ".mlp.up_proj."},
           {".ffn_down.", ".mlp.down_proj."}}};
}

/// Its names for a vision tower, which it keeps in a second file, the mmproj.
WeightSource from_mmproj(WeightSource source) {
  NamePairs prefixes{{"v.blk.", "visual.blocks."},
                     {"v.patch_embd.", "visual.patch_embed.proj."},
                     {"v.position_embd.", "visual.pos_embed."},
                     {"v.post_ln.", "visual.merger.norm."},
                     {"mm.0.", "visual.merger.linear_fc1."},
                     {"mm.2.", "visual.merger.linear_fc2."}};
  // A deepstack merger is numbered by the layer that it follows.
  for (int layer = 0, index = 0; layer < source.count_numbered("v.blk."); ++layer) {
    const std::string merger = str("v.deepstack.", layer, ".");
    if (source.has_prefix(merger))
      prefixes.emplace_back(merger, str("visual.deepstack_merger_list.", index++, "."));
  }
  // The patches' convolution is stored as one for each of its two frames.
  const auto second = source.tensors.extract("v.patch_embd.weight.1");
  if (StoredTensor& first = source.tensors.at(kMmprojMarker);
      second && first.shape.size() == 4 && first.shape == second.mapped().shape) {
    first.read = [frames = std::array{first, second.mapped()}] {
      return at::stack({frames[0].read(), frames[1].read()}, 2);
    };
    first.shape.insert(first.shape.begin() + 2, 2);
  }
  return Dialect{prefixes,
                 {{".attn_qkv.", ".attn.qkv."},
                  {".attn_out.", ".attn.proj."},
                  {".ln1.", ".norm1."},
                  {".ln2.", ".norm2."},
                  {".ffn_up.", ".mlp.linear_fc1."},
                  {".ffn_down.", ".mlp.linear_fc2."},
                  {".fc1.", ".linear_fc1."},
                  {".fc2.", ".linear_fc2."}}}
      .standardise(std::move(source));
}

}  // namespace

WeightSource standard_wan_vae(WeightSource source) {
  NamePairs prefixes{{"conv1.", "quant_conv."},
                     {"conv2.", "post_quant_conv."},
                     {"encoder.conv1.", "encoder.conv_in."},
                     {"decoder.conv1.", "decoder.conv_in."}};
  if (source.has_prefix("decoder.upsamples.0.upsamples.")) {
    pair_nested_wan_blocks(source, "encoder.", "down", prefixes);
    pair_nested_wan_blocks(source, "decoder.", "up", prefixes);
  } else {
    pair_flat_wan_blocks(source, prefixes);
  }
  const NamePairs parts{{".middle.0.", ".mid_block.resnets.0."},
                        {".middle.1.", ".mid_block.attentions.0."},
                        {".middle.2.", ".mid_block.resnets.1."},
                        {".head.0.", ".norm_out."},
                        {".head.2.", ".conv_out."},
                        {".residual.0.", ".norm1."},
                        {".residual.2.", ".conv1."},
                        {".residual.3.", ".norm2."},
                        {".residual.6.", ".conv2."},
                        {".shortcut.", ".conv_shortcut."}};
  source = Dialect{prefixes, parts}.standardise(std::move(source));

  std::erase_if(source.tensors,
                [](const auto& entry) { return contains(entry.first, ".time_conv."); });
  for (auto& [name, tensor] : source.tensors) {
    if (tensor.shape.size() != 5 || tensor.elements() == 0) continue;
    tensor.read = [video = tensor] {
      return video.read().reshape(video.shape).select(2, -1).clone();
    };
    tensor.shape.erase(tensor.shape.begin() + 2);
  }
  return source;
}

WeightSource standard_language_model(WeightSource source) {
  if (source.has(kMmprojMarker)) source = from_mmproj(std::move(source));
  if (source.has_prefix("blk.") || source.has_prefix("token_embd."))
    source = llama_cpp_text().standardise(std::move(source));
  source.rename([](std::string name) {
    for (const char* wrapper : {"model.", "language_model.", "model."})
      remove_prefix(name, wrapper);
    return name;
  });
  source.take("lm_head.");
  // The patches' convolution covers one whole patch, so it is a linear layer.
  const auto patches = source.tensors.find("visual.patch_embed.proj.weight");
  if (patches != source.tensors.end() && patches->second.shape.size() == 5) {
    Sizes& shape = patches->second.shape;
    shape = {shape[0], shape[1] * shape[2] * shape[3] * shape[4]};
  }
  return source;
}

}  // namespace overpaint
