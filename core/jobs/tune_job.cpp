#include "jobs/tune_job.h"

#include <c10/core/InferenceMode.h>

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "graph/graph_json.h"
#include "graph/rewrites.h"
#include "jobs/graph_jobs.h"
#include "pipelines/pipeline.h"
#include "pipelines/resolve.h"
#include "runtime/tuner.h"

namespace overpaint {
namespace {

struct Dispatch {
  Graph graph;
  const Backend* backend;
  std::string name;
  std::string network;
  /// How many ops of the graphs have this shape.
  int count = 0;

  const Node& node() const { return graph.nodes.back(); }

  /// An estimate of the multiplications, so that the heaviest dispatch is tuned first.
  int64_t weight() const { return count * graph.workload(node()).value().multiplications; }
};

std::vector<Dispatch> dispatches_of(const Pipeline& pipeline, const TuneRequest& request,
                                    Observer& observer) {
  const auto wants = [component = request.component.value_or("unet")](const char* part) {
    return component == part || component == "all" ||
           (component == "transformer" && part == std::string_view("unet"));
  };
  std::vector<Dispatch> dispatches;
  const auto split = [&](const ManagedNetwork& network, const std::string& label,
                         const GraphShape& shape) {
    const Target target = network.target();
    const Graph graph = rewrite_for(target, network.spec().build(shape));
    const Backend& backend = network.runtime().residency.backend(target);
    for (const Node& node : graph.nodes) {
      const auto work = graph.workload(node);
      if (!work || (request.op.value_or("all") != "all" && request.op != work->kind)) continue;
      const std::string name = dispatch_name(graph, node, target.precision);
      auto known = std::ranges::find(dispatches, name, &Dispatch::name);
      if (known == dispatches.end())
        known = dispatches.insert(known, {isolate(graph, node), &backend, name, label});
      ++known->count;
    }
  };

  CompileOptions options = CompileOptions::of(request);
  // Each length of a language model's prompts would be tuned by itself, so only the shortest is.
  if (pipeline.base.model().language_encoder && !options.tokens)
    options.tokens = pipeline.base.capabilities().prompt_tokens;
  options.with_vae |= wants("vae");
  const Size size = choose_size(request.size, std::nullopt, pipeline.base.capabilities(), observer);
  for (const LoadedModel* model : pipeline.models()) {
    for (const auto& [network, shape] : graphs_for(pipeline, *model, size, request, options)) {
      const NetworkSpec& spec = network.spec();
      if (spec.role == NetworkRole::TextEncoder) continue;
      if (spec.role != NetworkRole::Denoiser || wants("unet")) split(network, spec.name, shape);
    }
    for (const ManagedNetwork& encoder : model->networks(NetworkRole::TextEncoder)) {
      GraphShape shape = encoder.spec().loading_shape;
      shape.batch = request.batch.value_or(1);
      if (wants("text")) split(encoder, encoder.component(), shape);
    }
  }
  std::ranges::sort(dispatches, std::greater(), [](const Dispatch& dispatch) {
    return std::pair(dispatch.weight(), dispatch.name);
  });
  return dispatches;
}

void dump(const std::vector<Dispatch>& dispatches, const fs::path& folder) {
  make_folder(folder);
  for (const Dispatch& dispatch : dispatches) {
    write_file(folder / (file_safe_name(dispatch.name) + ".json"),
               json_file_text({{"version", Tuning::kVersion},
                               {"name", dispatch.name},
                               {"count", dispatch.count},
                               {"candidates", dispatch.backend->candidates(dispatch.node())},
                               {"graph", graph_to_json(dispatch.graph)}}));
  }
}

reply::Tuning::Dispatch describe(const Dispatch& dispatch, const Tuning::Record& record,
                                 bool searched) {
  const std::string default_kernel = dispatch.backend->choose(dispatch.node());
  // A kernel that failed its check has no time, and so shows as no gain.
  const auto seconds = [&](const std::string& kernel) {
    return record.seconds.at(record.seconds.contains(kernel) ? kernel : record.kernel);
  };
  return {dispatch.name, dispatch.network,        dispatch.count,         default_kernel,
          record.kernel, seconds(default_kernel), seconds(record.kernel), searched};
}

Tuning earlier_results(const fs::path& file) try {
  return fs::exists(file) ? Tuning::read(file) : Tuning();
} catch (const InputError& error) {
  throw InputError(error.what(), " Move the file away to tune anew.");
}

}  // namespace

reply::Tuning tune(EngineState& engine, TuneRequest request, Observer& observer) {
  const c10::InferenceMode inference;
  const Pipeline pipeline = open_for_compiling(engine, request, observer);
  const std::vector<Dispatch> dispatches = dispatches_of(pipeline, request, observer);
  const fs::path file = request.output.value_or(request.tuning.value_or(
      Tuning::usual_file(engine.runtime().residency.backend(pipeline.base.denoiser().target()))));
  const Tuning known = earlier_results(file);
  const bool searches = request.check != true;
  if (searches) {
    make_folder(fs::absolute(file).parent_path());
    check_writable(file);
    if (request.dump) dump(dispatches, *request.dump);
  }

  std::vector<reply::Tuning::Dispatch> found;
  const Stopwatch stopwatch;
  for (int64_t number = 0; const Dispatch& dispatch : dispatches) {
    const Tuning::Record* record = known.find(dispatch.graph, dispatch.node(), *dispatch.backend);
    ++number;
    if (record && request.overwrite != true) {
      found.push_back(describe(dispatch, *record, false));
    } else if (searches && (found.empty() || stopwatch.seconds() < request.seconds.value_or(1e9))) {
      observer.progress({"tune", dispatch.name, number, std::ssize(dispatches)});
      const Tuning::Record fresh = search_kernels(dispatch.graph, *dispatch.backend,
                                                  request.iterations.value_or(3), observer);
      dispatch.backend->release_scratch();
      Tuning::save(file, dispatch.name, fresh);
      found.push_back(describe(dispatch, fresh, true));
    }
  }
  return {file, found, std::ssize(dispatches) - std::ssize(found)};
}

}  // namespace overpaint
