// The names of Qwen's VAEs and language models. dialects.h declares these functions.
#include <ATen/core/Tensor.h>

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
