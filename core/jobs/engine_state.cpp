#include "jobs/engine_state.h"

#include <mutex>

#include "base/errors.h"
#include "jobs/prompt_reading.h"
#include "media/parameters.h"
#include "models/catalogue.h"
#include "models/family.h"
#include "models/file_hashes.h"
#include "pipelines/picture_generator.h"
#include "settings/settings.h"
#include "weights/safetensors.h"

namespace overpaint {
namespace {

/// A folder of saved graphs may serve several models. Throws InputError if it has graphs for a
/// network, such as the UNet, but none of them fits this model.
void check_offered_graphs(const Runtime& runtime, const Pipeline& pipeline, Observer& observer) {
  const std::vector<ManagedNetwork> networks = pipeline.networks();
  const auto network_of = [&](const SavedGraph* graph) {
    return std::ranges::find_if(networks, [&](const auto& each) { return each.runs(graph->key); });
  };
  const auto is_ours = [&](const SavedGraph* graph) { return network_of(graph) != networks.end(); };
  const std::vector<const SavedGraph*> graphs = runtime.plans.offered();
  for (const SavedGraph* graph : graphs) {
    if (is_ours(graph)) {
      if (!network_of(graph)->target().eager) continue;
      observer.notice(
          str("Saved graphs are not used for the ", graph->key.network, " while it runs eagerly."));
      continue;
    }
    const bool is_absent = std::ranges::none_of(networks, [&](const ManagedNetwork& each) {
      return each.spec().name == graph->key.network;
    });
    if (is_absent && Pipeline::is_optional_network(graph->key.network)) continue;
    const std::string complaint =
        str("The graph ", graph->origin, " is for another architecture (", graph->family, ", ",
            graph->key.architecture, ") than this ", pipeline.base.model().family, " model's");
    const bool has_ours = std::ranges::any_of(graphs, [&](const SavedGraph* other) {
      return other->key.network == graph->key.network && is_ours(other);
    });
    if (!has_ours && !Pipeline::is_optional_network(graph->key.network))
      throw InputError("", complaint, ".");
    observer.notice(complaint + ", and is passed over.");
  }
}

std::string latent_file(const at::Tensor& unscaled) {
  const at::Tensor latents = unscaled.permute({2, 0, 1}).unsqueeze(0);
  std::string bytes;
  write_safetensors(
      [&](std::string_view piece) { bytes += piece; },
      {{"latent_tensor", {latents.sizes().vec(), [&] { return latents.contiguous(); }}},
       {"latent_format_version_0", {{0}, [&] { return latents.new_empty({0}); }}}});
  return bytes;
}

void fill_in_model(Request& request) {
  // No diffusion model runs, so none is downloaded or opened.
  if (!request.model && only_enlarges(request)) request.model = kStarterModel;
  if (!request.model)
    request.model = default_model(request.device == "cpu" ? Device::Cpu : best_device());
}

}  // namespace

struct EngineState::State {
  Request defaults;
  Runtime runtime;
  PipelineLoader loader{runtime};
  PictureGenerator generator = {};
  /// The current model, and the settings that chose it.
  std::optional<LoadedModel> model = {};
  Json model_settings = {};
  std::optional<int> idle_seconds = {};
  reply::Generation::Reading reading = {};
  std::shared_ptr<Segmenter> segmenter = {};

  std::mutex status_mutex = {};
  reply::Status status = {};
};

EngineState::EngineState(Request defaults)
    : state_(new State{std::move(defaults), {Residency([this] { refresh_status(); })}}) {
  refresh_status();
}

EngineState::~EngineState() = default;

void EngineState::fill_in_defaults(Request& request) const {
  fill_unset(request, state_->defaults);
}

Pipeline EngineState::open_pipeline(Request& request, Observer& observer) {
  fill_in_defaults(request);
  fill_in_model(request);
  Pipeline pipeline = state_->loader.open(request, observer);
  Residency& residency = runtime().residency;
  PlanCache& plans = runtime().plans;
  plans.choose_tuning(request);
  plans.offer(request.graphs);
  check_offered_graphs(runtime(), pipeline, observer);

  runtime().declare(pipeline.networks());
  for (const std::string& name : residency.names()) {
    if (request.pins && std::ranges::count(*request.pins, name) > 0)
      residency.component(name).pinned = true;
  }
  residency.set_limit(request.memory_limit ? std::optional(request.memory_limit->count)
                                           : std::nullopt);
  plans.set_capacity(request.graph_cache.value_or(kUsualGraphCache));
  plans.take_uses();
  state_->idle_seconds = request.idle_unload;
  state_->model = pipeline.base;
  state_->model_settings = settings_to_json(settings_of(Scope::Model, request));
  return pipeline;
}

std::shared_ptr<const Model> EngineState::peek_model(Request request, Observer& observer) {
  fill_in_defaults(request);
  fill_in_model(request);
  if (state_->model &&
      state_->model_settings == settings_to_json(settings_of(Scope::Model, request)))
    return state_->model->model().clone();
  return open_model(request, observer);
}

std::vector<EncodedPicture> EngineState::generate(Request request, Observer& observer,
                                                  Stages& stages) {
  std::optional<StageMeter> opening(std::in_place, stages, "load");
  const Pipeline pipeline = open_pipeline(request, observer);
  opening.reset();
  state_->reading = {phrases_of(pipeline.prompt), phrases_of(pipeline.negative)};

  const GeneratedPictures generated =
      state_->generator.generate(pipeline, request, {observer, stages});
  ResourceHashes hashes =
      resource_hashes(pipeline.base.model(), generated.recorded, pipeline.prompt.loras, observer);
  hashes.upscales_pixels = pipeline.upscaler && !pipeline.upscaler->works_on_latents();
  const bool uses_gpu = std::ranges::any_of(pipeline.networks(), [](const ManagedNetwork& each) {
    return each.target().device == Device::Cuda;
  });
  std::vector<EncodedPicture> results;
  for (const Picture& picture : generated.pictures) {
    const Request single = nth_picture(generated.recorded, results.size());
    const auto encode = [picture, text = parameters_text(single, hashes)] {
      return encode_png(picture, text);
    };
    results.push_back({std::async(std::launch::async, encode), single});
    if (uses_gpu) results.back().saving = std::launch::async;
    if (std::ranges::count(request.saved.value_or(Texts()), "latents") == 0) continue;
    results.back().latents = latent_file(
        generated.latent_format.denormalise(generated.latents[std::ssize(results) - 1]));
  }
  return results;
}

Request EngineState::validate(Request request, Observer& observer) {
  Stages stages;
  const Pipeline pipeline = open_pipeline(request, observer);
  return state_->generator.prepare(pipeline, request, {observer, stages}).recorded;
}

void EngineState::expect_one_prompt() { state_->generator.is_last_prompt = true; }

reply::Generation EngineState::take_report() {
  return {.graphs = runtime().plans.take_uses(), .reading = state_->reading};
}

Runtime& EngineState::runtime() { return state_->runtime; }

std::shared_ptr<Segmenter>& EngineState::segmenter() { return state_->segmenter; }

void EngineState::unload_idle() {
  if (const std::optional<int> seconds = state_->idle_seconds) {
    runtime().residency.unload_unused(*seconds, "Unused for " + duration_text(*seconds));
  }
  refresh_status();
}

reply::Status EngineState::status() const {
  const std::scoped_lock lock(state_->status_mutex);
  return state_->status;
}

void EngineState::refresh_status() {
  reply::Status status = runtime().residency.status();
  status.graphs = runtime().plans.status();
  const std::scoped_lock lock(state_->status_mutex);
  state_->status = std::move(status);
}

}  // namespace overpaint
