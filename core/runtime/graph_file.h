// A plan on disk: a line with the format's name, version and checksum, and then JSON.
#pragma once

#include "backend/target.h"
#include "base/files.h"
#include "base/json.h"
#include "graph/extra_inputs.h"
#include "runtime/plan.h"

namespace overpaint {

/// Version 2 adds stacked weights, version 3 the ops of transformers, version 4 controls, version 5
/// the activations of upscalers, version 6 window attention, and version 7 deep features. A graph
/// is written in the first version that can hold it.
constexpr int kGraphFileVersion = 7;

/// What a graph computes, whatever device it runs on.
struct GraphKey {
  /// The name and the fingerprint of its NetworkSpec.
  std::string network;
  std::string architecture;
  /// These four are its GraphShape's.
  Size size;
  int batch = 1;
  int tokens = 0;
  ExtraInputs extras = {};

  bool operator==(const GraphKey&) const = default;
};

struct SavedGraph {
  GraphKey key;
  /// The family of the model that the graph was compiled for. It is only shown to the user.
  std::string family;
  /// The conditions that the kernels were chosen for.
  std::string dtype;
  std::string hardware;
  std::string libraries;

  Graph graph;
  std::vector<std::string> kernels;

  /// Set only for a graph that was read from a file.
  std::string origin = {};
  std::string checksum = {};

  static SavedGraph of(const GraphKey& key, const std::string& family, const Plan& plan,
                       const Backend& backend);
  /// Throws InputError, naming `origin`, for a damaged file or a newer format.
  static SavedGraph parse(std::string_view bytes, const std::string& origin);
  static SavedGraph read(const fs::path& path);

  /// The file's fields other than the graph and its kernels.
  Json header() const;
  std::string bytes() const;
  std::string file_name() const;

  bool was_made_for(const Backend& backend) const;
  /// The graph as a plan. Kernels that were chosen for other conditions are chosen again, with a
  /// notice.
  Plan restore(const Backend& backend, Observer& observer) const;
};

/// The .graph files of a folder, in order. Throws InputError if there are none.
std::vector<fs::path> list_graph_files(const fs::path& folder);

}  // namespace overpaint
