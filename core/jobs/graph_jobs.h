// Jobs that compile, save, load and describe graphs. None reads any weights.
#pragma once

#include "base/files.h"
#include "jobs/workshop.h"
#include "runtime/network_spec.h"
#include "settings/job_requests.h"

namespace overpaint {

class LoadedModel;
class ManagedNetwork;

struct CompileOptions {
  /// Without any, the model's own size.
  std::vector<Size> sizes;
  /// The length of the prompts' encodings; without it, one window.
  std::optional<int> tokens;
  bool with_vae = false;
  /// Where each is saved too, if anywhere.
  fs::path folder;

  /// From its size, tokens, with-vae and output.
  static CompileOptions of(const CompileRequest& request);
};

/// Opens the request's model with no network eager, and fills in the engine's own settings.
Pipeline open_for_compiling(Workshop& workshop, CompileRequest& request, Observer& observer);

struct NeededGraph {
  const ManagedNetwork& network;
  GraphShape shape;
};

/// The graphs of one of the pipeline's models that pictures of that size need.
std::vector<NeededGraph> graphs_for(const Pipeline& pipeline, const LoadedModel& model, Size size,
                                    const CompileRequest& request, const CompileOptions& options);

/// Compiles the UNet's graphs for the request's batch and guidance into the cache. Each of these
/// gives a list of the graphs concerned.
Json compile_graphs(Workshop& workshop, CompileRequest request, const CompileOptions& options,
                    Observer& observer);
/// Saves every graph of the cache.
Json save_graphs(Workshop& workshop, const fs::path& folder);
/// Loads into the cache those of the request's folder of graphs that are for its model.
Json load_graphs(Workshop& workshop, Request request, Observer& observer);

/// What a .graph file holds, or each one of a folder. A file that cannot be read gives an "error".
Json describe_graph_files(const fs::path& path);

}  // namespace overpaint
