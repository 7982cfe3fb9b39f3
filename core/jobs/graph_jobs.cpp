#include "jobs/graph_jobs.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/errors.h"
#include "models/language_encoder.h"
#include "pipelines/model_denoiser.h"
#include "pipelines/modes/modes.h"
#include "pipelines/modes/upscaling.h"
#include "pipelines/resolve.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

fs::path save(const SavedGraph& graph, const fs::path& folder) {
  make_folder(folder);
  fs::path path = folder / graph.file_name();
  check_writable(path);
  write_file(path, graph.bytes());
  return path;
}

Json describe_file(const fs::path& path) {
  const Stopwatch stopwatch;
  const SavedGraph graph = SavedGraph::read(path);
  std::map<std::string, int> kernels;
  for (const std::string& kernel : graph.kernels) ++kernels[kernel];
  Json json = graph.header();
  json.update({{"file", path},
               {"bytes", fs::file_size(path)},
               {"version", kGraphFileVersion},
               {"checksum", graph.checksum},
               {"ops", graph.graph.nodes.size()},
               {"weights", graph.graph.weights().size()},
               {"kernels", kernels},
               {"seconds", stopwatch.seconds()}});
  return json;
}

/// A CLIP model's denoiser takes whole chunks of a prompt.
std::vector<NeededGraph> graphs_for_chunks(const LoadedModel& model, Size size, int batch,
                                           bool guided, const CompileOptions& options) {
  const int window = model.capabilities().prompt_tokens;
  const int tokens = options.tokens.value_or(window);
  if (window == 0 && tokens != 0) throw InputError("This model takes no prompt, so no tokens.");
  if (window > 0 && (tokens < window || tokens % window != 0 || tokens > 64 * window)) {
    throw InputError("The number of tokens must be 1 to 64 times ", window, ", not ", tokens, ".");
  }
  const ManagedNetwork& denoiser = model.denoiser();
  std::vector<NeededGraph> graphs{{denoiser, {size, guided ? 2 * batch : batch, tokens}}};
  // A long prompt and a short negative prompt cannot share a batch, so each needs a graph.
  if (guided && tokens > window) {
    graphs.push_back({denoiser, {size, batch, tokens}});
    graphs.push_back({denoiser, {size, batch, window}});
  }
  return graphs;
}

/// The lengths that a language model's prompts are padded to: the requested one, or else all up to
/// 512 tokens.
std::set<int> padded_lengths(const LanguageEncoder& encoder, const CompileOptions& options) {
  if (CompileRequest checked; options.tokens)
    find_setting("tokens").assign(checked, str(*options.tokens));
  const PromptTemplate& form = encoder.prompt_template;
  // Tokens beyond the prompt's are those of references.
  if (form.keeps_padding) return {std::max(form.max_tokens, options.tokens.value_or(0))};
  if (options.tokens) return {padded_length(*options.tokens)};
  return {64, 128, 256, 384, 512};
}

std::vector<NeededGraph> graphs_for_language_model(const LoadedModel& model, Size size, int batch,
                                                   bool guided, const CompileOptions& options) {
  const LanguageEncoder& encoder = *model.model().language_encoder;
  const int shortest = model.capabilities().prompt_tokens;
  const std::set<int> lengths = padded_lengths(encoder, options);
  std::set<std::pair<int, int>> batches_and_tokens;
  for (const int tokens : lengths) {
    batches_and_tokens.emplace(guided ? 2 * batch : batch, tokens);
    if (guided && tokens > shortest && !encoder.prompt_template.keeps_padding)
      batches_and_tokens.insert({{batch, tokens}, {batch, shortest}});
  }
  std::vector<NeededGraph> graphs;
  graphs.reserve(batches_and_tokens.size());
  for (const auto& [rows, tokens] : batches_and_tokens)
    graphs.push_back({model.denoiser(), {size, rows, tokens}});
  // The text encoder also reads the start of the template, and none of the references' tokens.
  const PromptTemplate& form = encoder.prompt_template;
  std::set<int> text_lengths;
  for (const int tokens : lengths) {
    if (!form.keeps_padding) text_lengths.insert(tokens);
    text_lengths.insert(
        padded_length(encoder.skipped_tokens() + std::min(tokens, form.max_tokens)));
  }
  for (const int tokens : text_lengths)
    graphs.push_back({model.network(NetworkRole::TextEncoder), {.tokens = tokens}});
  return graphs;
}

/// Gives the denoiser's graphs the inputs of the pipeline's controls, and adds the controls' own.
void add_controls(std::vector<NeededGraph>& graphs, const Pipeline& pipeline, Size size) {
  std::vector<NeededGraph> own;
  const int longest = graphs.front().shape.tokens;
  for (auto& [network, shape] : graphs) {
    for (const OpenControl& each : pipeline.controls.controls) own.push_back({each.network, shape});
    shape.extras = pipeline.controls.extras();
    // A shorter prompt is a negative one that runs by itself, and has no regions.
    if (shape.tokens == longest)
      shape.extras.region_tokens.assign(pipeline.region_prompts.size(), longest);
  }
  for (const OpenControl& each : pipeline.controls.controls) {
    own.push_back({each.network, {size}});
    if (each.depth) own.push_back({each.depth->network(), DepthEstimator::shape_for(size)});
  }
  for (const OpenIpAdapter& each : pipeline.controls.adapters) {
    own.push_back({each.network, {.tokens = each.encoder.tokens_for(each.adapter)}});
    own.push_back({each.encoder.network(), {}});
  }
  std::ranges::move(own, std::back_inserter(graphs));
}

/// Each of the denoiser's graphs becomes two: one makes the deep features, and one reuses them.
void split_for_deep_cache(std::vector<NeededGraph>& graphs) {
  std::vector<NeededGraph> shallow;
  for (auto& [network, shape] : graphs) {
    if (network.spec().role != NetworkRole::Denoiser) continue;
    shape.extras.deep_features = DeepFeatures::Input;
    shallow.push_back({network, shape});
    shape.extras.deep_features = DeepFeatures::Output;
  }
  std::ranges::move(shallow, std::back_inserter(graphs));
}

}  // namespace

CompileOptions CompileOptions::of(const CompileRequest& request) {
  return {request.size ? std::vector{*request.size} : std::vector<Size>(), request.tokens,
          request.with_vae == true, request.output.value_or("")};
}

Pipeline open_for_compiling(EngineState& engine, CompileRequest& request, Observer& observer) {
  auto opened = convert_request<Request>(request);
  opened.eager = opened.eager_unet = opened.eager_vae = false;
  Pipeline pipeline = engine.open_pipeline(opened, observer);
  fill_unset(request, opened);
  return pipeline;
}

std::vector<NeededGraph> graphs_for(const Pipeline& pipeline, const LoadedModel& model, Size size,
                                    const CompileRequest& request, const CompileOptions& options) {
  const Capabilities& capabilities = model.capabilities();
  const Capabilities& base = pipeline.base.capabilities();
  const double guidance =
      request.guidance.value_or(base.defaults.guidance.value_or(1)) + base.guidance_offset;
  const bool upscales = capabilities.has(Feature::Upscaling);
  if (upscales)
    size = denoiser_tile(size, upscaling_tile(size, capabilities).value_or(0), model.model());

  const auto list = model.model().language_encoder ? graphs_for_language_model : graphs_for_chunks;
  std::vector<NeededGraph> graphs = list(model, size, request.batch.value_or(1),
                                         capabilities.uses_negative_prompt(guidance), options);
  if (&model == &pipeline.base) add_controls(graphs, pipeline, size);
  if (request.fast == true && capabilities.has(Feature::DeepCache)) split_for_deep_cache(graphs);
  if (&model != &pipeline.base) return graphs;
  for (const Upscaler* upscaler : pipeline.upscalers())
    graphs.push_back({upscaler->network(), upscaler->shape_for(size)});
  if (!options.with_vae) return graphs;
  if (pipeline.preview_decoder) graphs.push_back({*pipeline.preview_decoder, {size}});
  for (const ManagedNetwork& network : model.networks()) {
    const NetworkRole role = network.spec().role;
    if (role == NetworkRole::VaeDecoder || (role == NetworkRole::VaeEncoder && !upscales))
      graphs.push_back({network, {size}});
  }
  return graphs;
}

reply::Graphs compile_graphs(EngineState& engine, CompileRequest request,
                             const CompileOptions& options, Observer& observer) {
  const Pipeline pipeline = open_for_compiling(engine, request, observer);
  const Capabilities& capabilities = pipeline.base.capabilities();
  const Size native{capabilities.native_side, capabilities.native_side};
  Runtime& runtime = engine.runtime();
  std::vector<reply::Graph> graphs;
  for (const Size requested : options.sizes.empty() ? std::vector{native} : options.sizes) {
    const Size size = choose_size(requested, std::nullopt, capabilities, observer);
    for (const LoadedModel* model : pipeline.models()) {
      for (const auto& [network, shape] : graphs_for(pipeline, *model, size, request, options)) {
        throw_if_cancelled(observer.stop());
        const auto plan = network.plan(shape, observer);
        reply::Graph& use = graphs.emplace_back(runtime.plans.take_uses().front());
        if (options.folder.empty()) continue;
        const Backend& backend = runtime.residency.backend(network.target());
        use.file =
            save(SavedGraph::of(network.key(shape), use.family, *plan, backend), options.folder);
      }
    }
  }
  return {graphs};
}

reply::Graphs save_graphs(EngineState& engine, const fs::path& folder) {
  const PlanCache& plans = engine.runtime().plans;
  if (plans.entries().empty()) throw InputError("No graph has been compiled yet.");
  std::vector<reply::Graph> graphs = plans.status();
  for (size_t at = 0; const PlanCache::Entry& entry : plans.entries()) {
    const Backend& backend = engine.runtime().residency.backend(entry.target);
    graphs[at++].file = save(SavedGraph::of(entry.key, entry.family, *entry.plan, backend), folder);
  }
  return {graphs};
}

reply::Graphs load_graphs(EngineState& engine, Request request, Observer& observer) {
  const Pipeline pipeline = engine.open_pipeline(request, observer);
  PlanCache& plans = engine.runtime().plans;
  for (const SavedGraph* graph : plans.offered()) {
    const GraphKey& key = graph->key;
    for (const ManagedNetwork& network : pipeline.networks()) {
      if (network.runs(key))
        network.plan({key.size, key.batch, key.tokens, 0, key.extras}, observer);
    }
  }
  return {plans.take_uses()};
}

Json describe_graph_files(const fs::path& path) {
  if (!fs::is_directory(path)) return Json::array({describe_file(path)});
  Json files = Json::array();
  for (const fs::path& file : list_graph_files(path)) {
    try {
      files.push_back(describe_file(file));
    } catch (const InputError& error) {
      files.push_back({{"file", file}, {"error", error.what()}});
    }
  }
  return files;
}

}  // namespace overpaint
