#include "jobs/batch_weights.h"

#include <set>

#include "base/content_hash.h"
#include "batch/outputs.h"
#include "models/locate.h"
#include "models/lora.h"
#include "pipelines/pipeline.h"

namespace overpaint {
namespace {

std::string scope_text(Scope scope, const Request& request) {
  return json_text(settings_to_json(settings_of(scope, request)));
}

/// The prompts count, because they can name LoRAs and embeddings.
std::string weights_key(const Request& request) {
  return sha256_text(
      json_text({scope_text(Scope::Model, request), scope_text(Scope::Addition, request),
                 request.prompt.value_or(""), request.negative.value_or(""),
                 request.prompt_syntax.value_or(""), request.has_second_pass(),
                 request.hires_prompt.value_or(""), request.hires_negative.value_or("")}));
}

/// The files that the weights are read from and, in a diffusers folder, those that configure them.
std::vector<fs::path> source_files(const WeightSource& weights) {
  std::vector<fs::path> files;
  for (const auto& [file, stamp] : weights.files) {
    // A .json among them is an index of shards, or a user's notes on the model.
    if (file.extension() == ".json") continue;
    files.push_back(file);
    // The first diffusers models have no subfolders.
    const bool is_flat = file.filename().string().starts_with("diffusion_") &&
                         !file_stamp(file.parent_path() / "model_index.json").empty();
    const fs::path root = is_flat ? file.parent_path() : file.parent_path().parent_path();
    if (file_stamp(root / "model_index.json").empty()) continue;
    files.push_back(file.parent_path() / "config.json");
    for (const char* name : {"model_index.json", "overpaint.json",
                             is_flat ? "scheduler_config.json" : "scheduler/scheduler_config.json"})
      files.push_back(root / name);
  }
  return files;
}

std::string checksums_of(const Embedding& embedding) {
  std::string text = join(embedding.triggers);
  for (const StoredTensor& matrix : embedding.matrices)
    text +=
        WeightSource{"an embedding", {{"matrix", matrix}}}.checksums({{"matrix", matrix.shape}});
  return text;
}

}  // namespace

std::string BatchWeights::hash(const Request& request) {
  std::string& known = hashes_[weights_key(request)];
  if (known.empty()) known = compute_hash(request);
  return known;
}

void BatchWeights::check_unchanged(const Request& request) {
  if (hash(request) == compute_hash(request)) return;
  throw WeightsChanged(
      "The weights were changed while the batch ran, so it stops rather than mix them.");
}

void BatchWeights::add_if_saved(BatchItem& item) try {
  if (file_stamp(files_of(item).back()).empty()) return;
  const auto known = hashes_.find(weights_key(item.request));
  item.weights = known == hashes_.end() ? hash(item.request) : known->second;
} catch (const WeightsChanged&) {
  throw;
} catch (const Error& error) {
  observer_.notice(
      str(error.what(), " So finished pictures are known by the names of their weights."));
}

std::string BatchWeights::compute_hash(const Request& request) {
  Request filled = request;
  const Pipeline pipeline = engine_.open_pipeline(filled, observer_);
  const std::string model = scope_text(Scope::Model, request);
  const auto hash_model = [this](const LoadedModel& loaded) {
    std::string text;
    for (const auto& [name, weights] : loaded.model().weights)
      text += str(name, " ", hash_files(source_files(weights)), "\n");
    return text;
  };
  std::string text = verify("The model", model, hash_model(pipeline.base));
  if (pipeline.refiner)
    text += "refiner " +
            verify("The refiner", request.refiner.value_or(""), hash_model(*pipeline.refiner));

  std::vector<LoraChoice> loras = pipeline.prompt.loras;
  for (const std::string& lora : filled.loras.value_or(Texts()))
    loras.push_back(LoraChoice::parse(lora));
  std::string lora_names;
  for (const LoraChoice& lora : loras) {
    const WeightSource file = open_lora(lora.name, pipeline.base.model(), observer_);
    text += str("lora ", verify("The LoRA " + lora.name, model, hash_files(source_files(file))),
                " ", exact_text(lora.text_weight), " ", exact_text(lora.unet_weight), "\n");
    lora_names += lora.name + "\n";
  }

  // Several embeddings can share a name: one that is set, one in a LoRA and one in the library.
  const std::string context = model + scope_text(Scope::Addition, request) + lora_names;
  std::map<std::string, int> uses;
  std::set<std::string> embeddings;
  for (const Embedding& embedding : pipeline.embeddings) {
    const std::string& name = embedding.triggers.front();
    embeddings.insert(
        verify("The embedding " + name, str(context, ++uses[name]), checksums_of(embedding)));
  }
  for (const std::string& checksums : embeddings) text += str("embedding ", checksums, "\n");

  for (const auto& [role, name] :
       {std::pair("interposer", request.refiner ? request.interposer : std::nullopt),
        {"upscaler", request.upscaler},
        {"hires-upscaler", request.has_second_pass() ? request.hires_upscaler : std::nullopt}}) {
    if (!name || is_resize_filter(*name)) continue;
    const fs::path file =
        locate(*name, role == std::string_view("interposer") ? FileKind::Other : FileKind::Upscaler,
               observer_)
            .file;
    text += str(role, " ", verify(str("The ", role), *name, hash_files({file})), "\n");
  }
  for (const ManagedNetwork& network : pipeline.controls.networks())
    text += str(network.component(), " ", hash_files(source_files(network.spec().weights)), "\n");
  return sha256_text(text).substr(0, 24);
}

std::string BatchWeights::hash_files(const std::vector<fs::path>& files) {
  // Sorted by content, so that the files' names and folders make no difference.
  std::set<std::string> hashes;
  for (const fs::path& file : files) {
    if (file_stamp(file).empty()) continue;
    hashes.insert(verify(str("The file ", file), "", content_hash(file, observer_.stop())));
  }
  return join(hashes, " ");
}

std::string BatchWeights::verify(const std::string& subject, const std::string& context,
                                 std::string hash) {
  if (first_hashes_.try_emplace(subject + context, hash).first->second == hash) return hash;
  throw WeightsChanged(
      "", subject,
      " was changed while the batch ran, so the batch stops rather than mix two sets of weights.");
}

}  // namespace overpaint
