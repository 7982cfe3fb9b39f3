#include "jobs/graph_jobs.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "pipelines/conditioning.h"
#include "pipelines/resolve.h"
#include "pipelines/unet_denoiser.h"
#include "pipelines/upscaling.h"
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
  Json json = key_to_json(graph.key);
  json.update({{"file", path},
               {"bytes", fs::file_size(path)},
               {"version", kGraphFileVersion},
               {"checksum", graph.checksum},
               {"family", graph.family},
               {"dtype", graph.dtype},
               {"hardware", graph.hardware},
               {"libraries", graph.libraries},
               {"ops", graph.graph.nodes.size()},
               {"weights", graph.graph.weights().size()},
               {"kernels", kernels},
               {"seconds", stopwatch.seconds()}});
  return json;
}

}  // namespace

CompileOptions CompileOptions::of(const CompileRequest& request) {
  return {request.size ? std::vector{*request.size} : std::vector<Size>(), request.tokens,
          request.with_vae == true, request.output.value_or("")};
}

Ensemble open_for_compiling(Workshop& workshop, CompileRequest& request, Observer& observer) {
  auto opened = convert_request<Request>(request);
  opened.eager = opened.eager_unet = opened.eager_vae = false;
  Ensemble ensemble = workshop.take_up(opened, observer);
  fill_unset(request, opened);
  return ensemble;
}

std::vector<GraphKey> keys_for(const Ensemble& ensemble, const LoadedModel& model, Size size,
                               const CompileRequest& request, const CompileOptions& options) {
  const Architecture& architecture = model.architecture();
  const int window = architecture.text_encoders.front().positions;
  const int tokens = options.tokens.value_or(window);
  if (tokens < window || tokens % window != 0 || tokens > 64 * window) {
    throw InputError("The number of tokens must be 1 to 64 times ", window, ", not ", tokens, ".");
  }
  const double guidance =
      request.guidance.value_or(ensemble.base.model().defaults.guidance.value());
  const int batch = request.batch.value_or(1);
  const bool guided = uses_negative_prompt(architecture, guidance);
  if (architecture.upscales())
    size = unet_tile(size, upscaling_tile(size, architecture), architecture);
  std::vector keys{model.unet_key(guided ? 2 * batch : batch, size, tokens)};
  // A long prompt and a short negative one run in turn.
  if (guided && tokens > window) {
    keys.insert(keys.end(),
                {model.unet_key(batch, size, tokens), model.unet_key(batch, size, window)});
  }
  if (options.with_vae && &model == &ensemble.base && architecture.upscales()) {
    keys.push_back(model.vae_key("vae_decoder", size));
  } else if (options.with_vae && &model == &ensemble.base) {
    keys.insert(keys.end(),
                {model.vae_key("vae_encoder", size), model.vae_key("vae_decoder", size)});
  }
  return keys;
}

Json compile_graphs(Workshop& workshop, CompileRequest request, const CompileOptions& options,
                    Observer& observer) {
  const Ensemble ensemble = open_for_compiling(workshop, request, observer);
  const Architecture& architecture = ensemble.base.architecture();
  const Size native{architecture.native_side(), architecture.native_side()};
  auto& [residency, plans, precisions] = workshop.runtime();
  Json graphs = Json::array();
  for (const Size asked : options.sizes.empty() ? std::vector{native} : options.sizes) {
    const Size size = choose_size(asked, std::nullopt, architecture, observer);
    for (const LoadedModel* model : ensemble.models()) {
      for (const GraphKey& key : keys_for(ensemble, *model, size, request, options)) {
        throw_if_cancelled(observer.stop());
        const auto plan = model->plan(key, observer);
        Json& use = graphs.emplace_back(plans.take_uses().front());
        if (options.folder.empty()) continue;
        const Backend& backend = residency.backend(model->target_of(key));
        use["file"] = save(SavedGraph::of(key, use["family"], *plan, backend), options.folder);
      }
    }
  }
  return graphs;
}

Json save_graphs(Workshop& workshop, const fs::path& folder) {
  auto& [residency, plans, precisions] = workshop.runtime();
  if (plans.entries().empty()) throw InputError("No graph has been compiled yet.");
  Json graphs = plans.status();
  for (size_t at = 0; const PlanCache::Entry& entry : plans.entries()) {
    const Backend& backend = residency.backend(entry.target);
    graphs[at++]["file"] =
        save(SavedGraph::of(entry.key, entry.family, *entry.plan, backend), folder);
  }
  return graphs;
}

Json load_graphs(Workshop& workshop, Request request, Observer& observer) {
  const Ensemble ensemble = workshop.take_up(request, observer);
  PlanCache& plans = workshop.runtime().plans;
  for (const SavedGraph* graph : plans.offered()) {
    for (const LoadedModel* model : ensemble.models()) {
      if (model->runs(graph->key)) model->plan(graph->key, observer);
    }
  }
  return plans.take_uses();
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
