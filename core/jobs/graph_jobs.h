// Jobs that compile, save, load and describe graphs. None reads any weights.
#pragma once

#include "base/files.h"
#include "base/json.h"
#include "jobs/engine_state.h"
#include "runtime/network_spec.h"
#include "settings/job_requests.h"

namespace overpaint {

class LoadedModel;
class ManagedNetwork;

struct CompileOptions {
  /// Empty means the model's native size.
  std::vector<Size> sizes;
  /// The length of the prompts' encodings; unset means one chunk.
  std::optional<int> tokens;
  bool with_vae = false;
  /// The graphs are saved here, unless it is empty.
  fs::path folder;

  /// Reads the settings size, tokens, with-vae and output.
  static CompileOptions of(const CompileRequest& request);
};

/// Opens the request's model with `eager` off, and fills in the engine's defaults.
Pipeline open_for_compiling(EngineState& engine, CompileRequest& request, Observer& observer);

struct NeededGraph {
  const ManagedNetwork& network;
  GraphShape shape;
};

/// The graphs of one of the pipeline's models that pictures of that size need.
std::vector<NeededGraph> graphs_for(const Pipeline& pipeline, const LoadedModel& model, Size size,
                                    const CompileRequest& request, const CompileOptions& options);

/// Compiles the graphs for the request's batch and guidance into the plan cache.
reply::Graphs compile_graphs(EngineState& engine, CompileRequest request,
                             const CompileOptions& options, Observer& observer);
/// Saves every graph of the cache.
reply::Graphs save_graphs(EngineState& engine, const fs::path& folder);
/// Loads the saved graphs that fit the request's model into the plan cache.
reply::Graphs load_graphs(EngineState& engine, Request request, Observer& observer);

/// Describes a .graph file, or each such file in a folder, where an unreadable one gets an "error".
Json describe_graph_files(const fs::path& path);

}  // namespace overpaint
