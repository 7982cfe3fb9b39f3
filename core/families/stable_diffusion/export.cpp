#include <ATen/core/Tensor.h>

#include <QTemporaryDir>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "families/stable_diffusion/export_configs.h"
#include "models/folder_files.h"
#include "settings/settings.h"
#include "weights/safetensors.h"

namespace overpaint::stable_diffusion {
namespace {

void write_json(const fs::path& path, const Json& json) {
  make_folder(path.parent_path());
  write_file(path, json_file_text(json));
}

std::string stored_type(const StoredTensor& tensor, const Request& request) {
  if (request.dtype == "fp32") return "F32";
  if (request.dtype) return request.dtype == "bf16" ? "BF16" : "F16";
  if (tensor.type.starts_with("F8")) return "F16";
  return tensor.type == "F16" || tensor.type == "BF16" ? tensor.type : "F32";
}

struct Exporter {
  const Request& request;
  fs::path root;
  Observer& observer;

  void network(const std::string& name, const Json& config, const WeightSource& source,
               const std::vector<Weight>& weights) const {
    observer.progress({"save", name});
    source.require(weights);
    const bool is_text = name.starts_with("text");
    std::map<std::string, StoredTensor> tensors;
    for (const Weight& weight : weights) {
      const bool nested = is_text && weight.name != "text_projection.weight";
      const auto read = [&] {
        throw_if_cancelled(observer.stop());
        return source.read(weight);
      };
      tensors[nested ? "text_model." + weight.name : weight.name] = {
          weight.shape, read, stored_type(source.tensors.at(weight.name), request)};
    }
    write_json(root / name / "config.json", config);
    save_safetensors(
        root / name / (is_text ? "model.safetensors" : "diffusion_pytorch_model.safetensors"),
        tensors);
  }

  void tokenizer(const std::string& name, const Tokenizer& tokenizer, int positions) const {
    write_json(root / name / "tokenizer_config.json", {{"tokenizer_class", "CLIPTokenizer"},
                                                       {"model_max_length", positions},
                                                       {"pad_token", tokenizer.pad_token()}});
    write_json(root / name / "vocab.json", tokenizer.vocabulary().ids);
    std::string merges = "#version: 0.2\n";
    for (const std::string& merge : tokenizer.vocabulary().merges) merges.append(merge) += '\n';
    write_file(root / name / "merges.txt", merges);
  }
};

Json scheduler_config(const StableDiffusion& model, const Request& request) {
  DiscreteDiffusion diffusion = model.diffusion;
  diffusion.sampler =
      sampler_named(request.sampler.value_or(model.capabilities.defaults.sampler.value()));
  const Spacing spacing = spacing_named(request.schedule.value_or(""));
  if (is_a1111_only(diffusion.sampler) || spacing == Spacing::SgmUniform) {
    throw InputError(
        "A1111's own samplers and schedule have no equal in diffusers to be saved as.");
  }
  diffusion.use_spacing(spacing);
  return diffusion.config();
}

void write_model(const StableDiffusion& model, const Exporter& out) {
  const Architecture& architecture = model.architecture;
  const Json scheduler = scheduler_config(model, out.request);
  Json index = pipeline_config(model);
  index["scheduler"] = Json::array({"diffusers", scheduler["_class_name"]});
  write_json(out.root / "scheduler/scheduler_config.json", scheduler);

  for (size_t encoder = 0;
       const auto& [clip, tokenizer, added_tokens, pooled] : model.clip_encoders) {
    const std::string suffix = pooled ? "_2" : "";
    const Json config = clip_config(clip, pooled);
    index["text_encoder" + suffix] = Json::array({"transformers", config["architectures"][0]});
    index["tokenizer" + suffix] = Json::array({"transformers", "CLIPTokenizer"});
    out.tokenizer("tokenizer" + suffix, tokenizer, clip.positions);
    out.network("text_encoder" + suffix, config,
                model.weights.at(architecture.text_folder(encoder++)),
                clip_graph(clip, {.pooled = pooled}).weights());
  }
  out.network("vae", vae_config(architecture), model.weights.at("vae"), architecture.vae_weights());
  out.network("unet", unet_config(architecture.unet), model.weights.at("unet"),
              architecture.unet_weights());

  Request defaults = model.capabilities.defaults;
  defaults.sampler = out.request.sampler ? std::nullopt : defaults.sampler;
  defaults.schedule = out.request.schedule ? std::nullopt : defaults.schedule;
  write_json(out.root / "overpaint.json", {{"version", kModelCardVersion},
                                           {"description", model.description},
                                           {"defaults", settings_to_json(defaults)}});
  write_json(out.root / "model_index.json", index);
}

}  // namespace

// The folder appears only once it is complete. The request's sampler and schedule become the
// model's scheduler. If the request has no dtype, each tensor keeps its stored one.
void StableDiffusion::export_to(const fs::path& folder, const Request& request,
                                Observer& observer) const {
  require_vae();
  if (architecture.upscales())
    throw InputError("An upscaling model is a diffusers folder already, and is not exported.");
  const fs::path destination = (fs::absolute(folder) / "").lexically_normal().parent_path();
  if (fs::exists(destination) && !(fs::is_directory(destination) && fs::is_empty(destination))) {
    throw InputError("Cannot export to ", folder, ": it exists, and is not an empty folder.");
  }
  make_folder(destination.parent_path());
  const QTemporaryDir scratch(QString::fromStdString(destination.parent_path() / ".export-XXXXXX"));
  if (!scratch.isValid()) {
    throw InputError("Cannot write ", folder, ": ", scratch.errorString().toStdString(), ".");
  }
  const fs::path draft = fs::path(scratch.path().toStdString()) / "model";
  write_model(*this, {request, draft, observer});
  fs::rename(draft, destination);
}

}  // namespace overpaint::stable_diffusion
