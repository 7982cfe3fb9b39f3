// Shows the oracle's tests what the engine has inside: it answers each line of JSON with another.
#include <c10/core/InferenceMode.h>

#include <QCoreApplication>
#include <QImage>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/files.h"
#include "families/stable_diffusion/checkpoint/inference.h"
#include "families/stable_diffusion/diffusers_folder.h"
#include "jobs/engine_state.h"
#include "media/resampling.h"
#include "models/language_encoder.h"
#include "pipelines/picture_generator.h"
#include "pipelines/tiled_vae.h"
#include "settings/settings.h"
#include "weights/dialects.h"
#include "weights/ggml_types.h"
#include "weights/quantiser.h"
#include "weights/safetensors.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

using namespace stable_diffusion;

Json shapes(const std::vector<Weight>& weights) {
  Json object;
  for (const Weight& weight : weights) object[weight.name] = weight.shape;
  return object;
}

Architecture architecture_of(const Config& call) {
  if (call["architecture"].is_set())
    return published_architecture(call["architecture"].text()).value();
  if (call["file"].is_set())
    return infer_architecture(CheckpointParts::split(open_weights_file(call["file"].text())));
  FolderFiles files(call["folder"].text());
  return read_architecture(files);
}

Json list_weights(const Config& call) {
  const Architecture architecture = architecture_of(call);
  Json text = Json::array();
  for (size_t index = 0; index < architecture.text_encoders.size(); ++index) {
    text.push_back(shapes(architecture.text_weights(index)));
  }
  Json heads = Json::array();
  for (const Node& node : unet_graph(architecture.unet, architecture.unet_shape(1, 8, 8)).nodes) {
    if (const auto* attention = node.as<op::Attention>())
      heads.push_back({node.block, attention->heads});
  }
  return {{"family", name_of(architecture.variant)},
          {"text", text},
          {"unet", shapes(architecture.unet_weights())},
          {"heads", heads},
          {"vae", shapes(architecture.vae_weights())}};
}

/// A checkpoint's tensors in our naming, and the UNet's original names as we derive them again.
Json convert(const Config& call) {
  CheckpointParts parts = CheckpointParts::split(open_weights_file(call["file"].text()));
  Json names = Json::object();
  for (size_t index = 0; const WeightSource& text : parts.text_encoders) {
    for (const auto& [name, tensor] : text.tensors)
      names[str("text", index, ".", name)] = tensor.shape;
    ++index;
  }
  for (const auto& [name, tensor] : parts.unet.tensors) names["unet." + name] = tensor.shape;
  for (const auto& [name, tensor] : parts.vae.tensors) names["vae." + name] = tensor.shape;
  return {{"shapes", names}, {"original", original_unet_names(parts.unet)}};
}

class Probe {
 public:
  Json answer(const Config& call) {
    const std::string action = call["action"].text();
    if (action == "weights") return list_weights(call);
    if (action == "convert") return convert(call);
    const fs::path output = call["output"].text("");
    if (action == "lanczos") {
      const Picture picture =
          from_qimage(read_image(read_picture_file(call["file"].text())), Transparency::Keep);
      write_file(output, encode_png(resize_lanczos(
                             picture, {call["width"].integer(), call["height"].integer()})));
      return {};
    }
    if (action == "quantise") {
      const at::Tensor values = open_safetensors(call["file"].text()).tensors.at("x").read();
      const BlockFormat format = *find_ggml_type(call["format"].text())->format();
      write_file(output, quantise({values.const_data_ptr<float>(), values.nbytes() / 4}, format));
      return {};
    }
    if (action == "read") {
      auto tensors = open_weights_file(call["file"].text()).tensors;
      save_safetensors(output, tensors);
      return {};
    }

    Request request = settings_from_config(call["settings"]);
    const Pipeline pipeline = engine_.open_pipeline(request, observer_);
    const Model& model = pipeline.base.model();
    if (action == "tokenize") return tokenize(model, call);
    if (action == "paint") {
      if (call["image"].is_set()) request.image = read_picture_file(call["image"].text());
      if (call["mask"].is_set()) request.mask = read_picture_file(call["mask"].text());
      save_safetensors(output,
                       Tensors{{"latents", generator_.generate(pipeline, request, job_).latents}});
    } else if (action == "condition") {
      const ResolvedRequest resolved = resolve(request, model, {}, observer_).resolved;
      save_safetensors(output, Conditioner()
                                   .condition(pipeline.base, pipeline, resolved, job_)
                                   .variants.front()
                                   .back()
                                   .inputs);
    } else if (action == "tensors") {
      auto tensors = model.weights.at(call["network"].text()).tensors;
      for (auto& [name, tensor] : tensors) tensor.type = "F32";
      save_safetensors(output, tensors);
    } else {
      const c10::InferenceMode inference;
      save_safetensors(output, run_network(pipeline.base, call));
    }
    // A fast path that has been replaced would pass the comparison without having run.
    const Texts fallbacks = engine_.runtime().residency.fallbacks();
    if (!fallbacks.empty()) throw std::runtime_error(fallbacks.front());
    return {};
  }

 private:
  static Json tokenize(const Model& model, const Config& call) {
    Json windows = Json::array();
    if (model.language_encoder) {
      for (const Config& text : call["texts"].items())
        windows.push_back(model.language_encoder->tokenizer.encode(text.text()));
      return windows;
    }
    const Tokenizer& tokenizer = model.clip_encoders.at(call["encoder"].integer(0, 0)).tokenizer;

    for (const Config& text : call["texts"].items()) {
      const std::vector<int> ids = tokenizer.encode_as_transformers(text.text());
      windows.push_back(tokenizer.window(ids, call["length"].integer()).ids);
    }
    return windows;
  }

  Tensors run_network(const LoadedModel& loaded, const Config& call) {
    Tensors inputs;
    for (const auto& [name, stored] : open_safetensors(call["input"].text()).tensors) {
      inputs[name] = stored.read();
    }
    const std::string network = call["network"].text();
    if (network == "text") {
      const int index = call["encoder"].integer(0, 0);
      inputs["vectors"] =
          inputs["ids"].repeat({1, 1, 1, loaded.model().clip_encoders[index].config.width});
      return loaded.networks(NetworkRole::TextEncoder)[index]
          .bind({.variant = call["clip_skip"].integer(1)}, job_)
          ->run(inputs, {});
    }
    const int tile = call["tile"].integer(0);
    if (network == "encoder")
      return {{"moments", vae_encode(loaded, inputs.at("pixels"), tile, job_)}};
    const at::Tensor& x = inputs.at("latents");
    if (network == "decoder") return {{"pixels", vae_decode(loaded, x, tile, job_)}};
    const int scale = loaded.latent_format().size_factor;
    const Size size{static_cast<int>(x.size(2)) * scale, static_cast<int>(x.size(1)) * scale};
    return loaded.denoiser().bind({size, static_cast<int>(x.size(0)), 77}, job_)->run(inputs, {});
  }

  Observer observer_;
  Stages stages_;
  JobContext job_{observer_, stages_};
  EngineState engine_;
  PictureGenerator generator_;
};

}  // namespace
}  // namespace overpaint

int main(int argc, char** argv) {
  using namespace overpaint;
  const QCoreApplication application(argc, argv);
  best_device();
  Probe probe;
  for (std::string line; std::getline(std::cin, line);) {
    try {
      std::cout << json_text({{"result", probe.answer(Config::parse(line, "the call"))}});
    } catch (const std::exception& error) {
      std::cout << json_text({{"error", explain(error)}});
    }
    std::cout << '\n' << std::flush;
  }
}
