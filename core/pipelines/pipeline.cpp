#include "pipelines/pipeline.h"

#include "base/errors.h"
#include "models/embeddings.h"
#include "models/family.h"
#include "models/hub/cache.h"
#include "models/lora.h"
#include "models/preview_decoder.h"
#include "pipelines/resolve.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

Prompt read_prompt(const std::optional<std::string>& text, bool plain, const Model& model,
                   Observer& observer) {
  if (plain) return {{{text.value_or("")}}};
  Prompt prompt = (model.capabilities.has(Feature::LanguageModel) ? parse_lora_tags : parse_prompt)(
      text.value_or(""));
  for (const std::string& warning : prompt.warnings) observer.notice(warning);
  return prompt;
}

/// As in Krita AI, the request's prompt describes every region too.
std::vector<Prompt> read_region_prompts(const Request& request, const Prompt& prompt,
                                        const Model& model, Observer& observer) {
  std::vector<Prompt> prompts;
  for (const Record& region : request.regions.value_or(Records())) {
    const std::string own = region.value_or<std::string>("prompt", "");
    const std::string shared = request.prompt.value_or("");
    // A comment would otherwise run on into the request's prompt.
    const char* separator = own.empty() || shared.empty() ? "" : contains(own, "#") ? "\n, " : ", ";
    prompts.push_back(read_prompt(str(own, separator, shared), request.prompt_syntax == "plain",
                                  model, observer));
    if (prompts.back().loras.size() > prompt.loras.size())
      observer.notice("A LoRA tag in a region's prompt has no effect.");
  }
  return prompts;
}

void read_hires_prompts(Pipeline& pipeline, const Request& request, Observer& observer) {
  const auto read = [&](const std::optional<std::string>& text) -> std::optional<Prompt> {
    if (!text || !request.has_second_pass()) return std::nullopt;
    return read_prompt(text, request.prompt_syntax == "plain", pipeline.base.model(), observer);
  };
  pipeline.hires_prompt = read(request.hires_prompt);
  pipeline.hires_negative = read(request.hires_negative);
  if (pipeline.hires_prompt && pipeline.hires_prompt->loras != pipeline.prompt.loras)
    observer.notice("The second pass keeps the first one's LoRAs, whatever tags its prompt has.");
}

/// The words of the prompts that the text encoders will read, without comments, tags, weights or
/// escapes.
std::string words_of_prompts(const Pipeline& pipeline) {
  std::vector<Prompt> all{pipeline.prompt, pipeline.negative,
                          pipeline.hires_prompt.value_or(Prompt()),
                          pipeline.hires_negative.value_or(Prompt())};
  std::ranges::copy(pipeline.region_prompts, std::back_inserter(all));
  std::string words;
  for (const Prompt& each : all) {
    for (const Phrase& phrase : each.all_phrases()) words.append(phrase.text) += '\n';
  }
  return words;
}

/// Files that the model cannot use are refused, since leaving them out would change the picture.
void refuse_inapplicable_files(const Request& request, const Model& model) {
  for (const Scope scope : {Scope::Model, Scope::Addition}) {
    const Json settings = settings_to_json(settings_of(scope, request));
    for (const auto& [name, value] : settings.items()) {
      if (model.capabilities.applies(name) || value.empty()) continue;
      throw InputError("The setting ", name, " does not apply to this ", model.family, " model.");
    }
  }
}

}  // namespace

std::vector<const LoadedModel*> Pipeline::models() const {
  return refiner ? std::vector{&base, &*refiner} : std::vector{&base};
}

std::vector<ManagedNetwork> Pipeline::networks() const {
  std::vector<ManagedNetwork> all = base.networks();
  if (refiner) std::ranges::copy(refiner->networks(), std::back_inserter(all));
  std::ranges::move(controls.networks(), std::back_inserter(all));
  for (const Upscaler* each : upscalers()) all.push_back(each->network());
  if (preview_decoder) all.push_back(*preview_decoder);
  return all;
}

std::vector<const Upscaler*> Pipeline::upscalers() const {
  std::vector<const Upscaler*> all;
  for (const std::optional<Enlarger>* each : {&upscaler, &hires_upscaler}) {
    if (*each && (*each)->upscaler()) all.push_back((*each)->upscaler());
  }
  return all;
}

bool Pipeline::is_optional_network(const std::string& name) {
  static const std::set<std::string> names{"controlnet",    "depth",      "ip_adapter",
                                           "image_encoder", "upscaler",   "preview_decoder",
                                           "sam_encoder",   "sam_decoder"};
  return names.contains(name);
}

Pipeline PipelineLoader::open(Request request, Observer& observer) {
  Targets targets = choose_targets(request, observer);
  if (refresh(base_, request, observer)) {
    lora_keys_.clear();
    patched_.reset();
  }
  const Model& model = *base_.model;
  refuse_inapplicable_files(request, model);
  if (model.capabilities.overflows_fp16) targets = without_default_fp16(targets, request);
  fill_unset(request, model.capabilities.defaults);
  // `resolve` tells the user that such a prompt is not used.
  if (!model.capabilities.has(Feature::Prompt)) request.prompt = request.negative = std::nullopt;

  const bool plain = request.prompt_syntax == "plain";
  Prompt prompt = read_prompt(request.prompt, plain, model, observer);
  Prompt negative = read_prompt(request.negative, plain, model, observer);
  if (!negative.loras.empty()) observer.notice("A LoRA tag in the negative prompt has no effect.");
  std::vector<LoraChoice> loras = prompt.loras;
  for (const std::string& lora : request.loras.value_or(Texts())) {
    loras.push_back(LoraChoice::parse(lora));
  }

  std::vector<Embedding> embeddings;
  for (const std::string& name : request.embeddings.value_or(Texts())) {
    embeddings.push_back(open_embedding(name, model, observer));
  }
  const size_t chosen = embeddings.size();
  Pipeline pipeline{{with_loras(loras, embeddings, observer), targets, runtime_}};
  pipeline.controls = OpenControls::open(request, model, targets, runtime_, observer);
  pipeline.region_prompts = read_region_prompts(request, prompt, model, observer);
  pipeline.prompt = std::move(prompt);
  pipeline.negative = std::move(negative);
  read_hires_prompts(pipeline, request, observer);
  const std::string words = words_of_prompts(pipeline);
  if (!plain && model.capabilities.has(Feature::ClipText))
    add_embeddings_named_in(words, model, embeddings, observer);
  if (request.prompt) report_unused_embeddings(words, embeddings, chosen, observer);
  pipeline.embeddings = std::move(embeddings);

  if (request.refiner) open_refiner(pipeline, request, targets, observer);
  if (request.upscaler)
    pipeline.upscaler.emplace(*request.upscaler, "upscaler", targets, runtime_, observer);
  if (request.hires_upscaler || request.has_second_pass())
    pipeline.hires_upscaler.emplace(hires_upscaler_of(request, model.capabilities),
                                    "hires_upscaler", targets, runtime_, observer);
  if (model.capabilities.has(Feature::Vae)) {
    if (auto decoder = open_preview_decoder(request.preview_decoder, model, observer))
      pipeline.preview_decoder.emplace(std::move(*decoder), "preview_decoder", model.family,
                                       targets, runtime_);
  }
  return pipeline;
}

void PipelineLoader::open_refiner(Pipeline& pipeline, const Request& request,
                                  const Targets& targets, Observer& observer) {
  Request own;
  own.model = request.refiner;
  refresh(refiner_, own, observer);
  const Model& refiner = *refiner_.model;
  if (refiner.capabilities.has(Feature::Upscaling))
    throw InputError("An upscaling model cannot be a refiner.");
  if (request.interposer) {
    refiner.require_vae();
    pipeline.interposer = Adapter::open(*request.interposer, Adapter::Kind::Interposer, observer);
  } else if (refiner.latent_format != pipeline.base.latent_format()) {
    throw InputError("The refiner is ", refiner.family, " and the model is ", base_.model->family,
                     ", whose latents are of another kind",
                     refiner.has_vae() && base_.model->has_vae() ? ": give an interposer." : ".");
  }
  using enum LoadedModel::Use;
  pipeline.refiner.emplace(
      refiner_.model,
      refiner.capabilities.overflows_fp16 ? without_default_fp16(targets, request) : targets,
      runtime_, request.interposer ? ForeignRefiner : Refiner);
}

bool PipelineLoader::refresh(CachedModel& cached, const Request& request, Observer& observer) {
  // An update leaves a hub model's old files as they are, and changes only its commit.
  const auto key = [&] {
    return std::pair(settings_to_json(settings_of(Scope::Model, request)),
                     hub::cached_commit(request.model.value_or("")));
  };
  if (key() == cached.key && cached.model->files_are_unchanged()) return false;
  cached.model = open_model(request, observer);
  cached.key = key();
  if (!cached.model->description.empty()) observer.notice(cached.model->description);
  for (const std::string& remark : cached.model->remarks) observer.notice(remark);
  return true;
}

std::shared_ptr<const Model> PipelineLoader::with_loras(const std::vector<LoraChoice>& choices,
                                                        std::vector<Embedding>& bundled,
                                                        Observer& observer) {
  if (choices.empty()) return base_.model;
  const Model& base = *base_.model;
  std::vector<LoraKey> keys;
  std::vector<WeightSource> files;
  for (const LoraChoice& choice : choices) {
    const WeightSource& file = files.emplace_back(open_lora(choice.name, base, observer));
    keys.emplace_back(choice.name, file.version(), choice.text_weight, choice.unet_weight,
                      choice.rank_limit);
    for (Embedding& embedding : Embedding::bundled_in(file)) {
      if (const auto reason = base.why_unfit(embedding)) {
        observer.notice(str(*reason, " It came with the LoRA ", file.origin, ", and is left out."));
      } else {
        bundled.push_back(std::move(embedding));
      }
    }
  }
  if (keys != lora_keys_) {
    std::unique_ptr<Model> patched = base.clone();
    for (size_t at = 0; at < files.size(); ++at)
      apply_lora(*patched, files[at], choices[at], observer);
    patched_ = std::move(patched);
    lora_keys_ = std::move(keys);
  }
  return patched_;
}

}  // namespace overpaint
