#include "runtime/graph_file.h"

#include <nlohmann/json.hpp>

#include "backend/backend.h"
#include "base/errors.h"
#include "graph/graph_json.h"

namespace overpaint {
namespace {

constexpr std::string_view kFormat = "overpaint-graph ";
constexpr int64_t kMaxGraphFileBytes = 16'000'000;

/// Checks the first line, and gives its checksum.
std::string check_opening(std::string line, std::string_view body, const std::string& origin) {
  if (!remove_prefix(line, kFormat)) {
    throw InputError("The file ", origin, " is not one of Overpaint's graphs.");
  }
  remove_suffix(line, "\r");
  const double version = parse_number(line.substr(0, line.find(' '))).value_or(0);
  if (version > kGraphFileVersion) {
    throw InputError("The graph ", origin, " is of format ", version,
                     ", and this Overpaint reads only up to format ", kGraphFileVersion, ".");
  }
  std::string checksum = sha256_text(body);
  if (version < 1 || line != str(static_cast<int>(version), " ", checksum)) {
    throw InputError("The graph ", origin, " is damaged: its checksum does not match.");
  }
  return checksum;
}

int first_version_with(const Node& node) {
  const auto* conv = node.as<op::Conv>();
  if (conv && conv->activation >= Activation::LeakyRelu) return 5;
  return conv && !conv->weight.parts.empty() ? 2 : node.info().since_version;
}

std::vector<int> read_token_counts(const Config& list) {
  std::vector<int> counts;
  for (const Config& count : list.is_set() ? list.items() : std::vector<Config>())
    counts.push_back(count.integer());
  return counts;
}

DeepFeatures read_deep_features(const Config& use) {
  if (!use.is_set()) return DeepFeatures::Internal;
  if (use.text() == "output") return DeepFeatures::Output;
  use.expect("input");
  return DeepFeatures::Input;
}

/// Such as "-control-r77-p4".
std::string extras_suffix(const ExtraInputs& extras) {
  std::string suffix = extras.residuals ? "-control" : "";
  for (const int tokens : extras.region_tokens) suffix += str("-r", tokens);
  for (const int tokens : extras.picture_tokens) suffix += str("-p", tokens);
  if (extras.deep_features != DeepFeatures::Internal)
    suffix += extras.deep_features == DeepFeatures::Output ? "-deep" : "-shallow";
  constexpr size_t kLongest = 60;
  return suffix.size() > kLongest ? "-" + sha256_text(suffix).substr(0, 8) : suffix;
}

}  // namespace

SavedGraph SavedGraph::of(const GraphKey& key, const std::string& family, const Plan& plan,
                          const Backend& backend) {
  SavedGraph saved{key,
                   family,
                   name_of(backend.target().precision),
                   backend.hardware(),
                   library_versions(),
                   plan.graph,
                   {}};
  for (const Plan::Entry& entry : plan.entries) saved.kernels.push_back(entry.kernel);
  return saved;
}

SavedGraph SavedGraph::parse(std::string_view bytes, const std::string& origin) {
  const size_t line_end = std::min(bytes.find('\n'), bytes.size());
  const std::string_view body = bytes.substr(std::min(line_end + 1, bytes.size()));
  const std::string checksum = check_opening(std::string(bytes.substr(0, line_end)), body, origin);
  const Config json = Config::parse(body, origin);
  SavedGraph saved{
      {json["network"].text(),
       json["architecture"].text(),
       {json["width"].integer({}, 0, 8192), json["height"].integer({}, 0, 8192)},
       json["batch"].integer({}, 1, 128),
       json["tokens"].integer({}, 0),
       {json["residuals"].flag(false), read_token_counts(json["region_tokens"]),
        read_token_counts(json["picture_tokens"]), read_deep_features(json["deep_features"])}},
      json["family"].text(),
      json["dtype"].text(),
      json["hardware"].text(),
      json["libraries"].text(),
      graph_from_json(json["graph"]),
      {},
      origin,
      checksum};
  for (const Config& kernel : json["kernels"].spread(saved.graph.nodes.size())) {
    saved.kernels.push_back(kernel.text());
  }
  return saved;
}

SavedGraph SavedGraph::read(const fs::path& path) {
  return parse(read_file(path, kMaxGraphFileBytes), str(path));
}

Json SavedGraph::header() const {
  Json json{{"network", key.network},  {"architecture", key.architecture},
            {"width", key.size.width}, {"height", key.size.height},
            {"batch", key.batch},      {"tokens", key.tokens},
            {"family", family},        {"dtype", dtype},
            {"hardware", hardware},    {"libraries", libraries}};
  if (key.extras != ExtraInputs())
    json.update({{"residuals", key.extras.residuals},
                 {"region_tokens", key.extras.region_tokens},
                 {"picture_tokens", key.extras.picture_tokens}});
  if (key.extras.deep_features != DeepFeatures::Internal)
    json["deep_features"] = key.extras.deep_features == DeepFeatures::Output ? "output" : "input";
  return json;
}

std::string SavedGraph::bytes() const {
  Json json = header();
  json.update({{"graph", graph_to_json(graph)}, {"kernels", kernels}});
  const std::string body = json_text(json);
  int version = key.extras == ExtraInputs() ? 1 : 4;
  if (key.extras.deep_features != DeepFeatures::Internal) version = 7;
  for (const Node& node : graph.nodes) version = std::max(version, first_version_with(node));
  return str(kFormat, version, " ", sha256_text(body), "\n", body);
}

std::string SavedGraph::file_name() const {
  const bool has_inputs = key.tokens > 0 || key.batch > 1;
  const std::string inputs = has_inputs ? str("-b", key.batch, "-t", key.tokens) : "";
  const std::string size = key.size.area() > 0 ? "-" + key.size.text() : "";
  return str(key.network, size, inputs, extras_suffix(key.extras), "-", dtype, "-",
             key.architecture.substr(0, 8), ".graph");
}

bool SavedGraph::was_made_for(const Backend& backend) const {
  return dtype == name_of(backend.target().precision) && hardware == backend.hardware() &&
         libraries == library_versions();
}

Plan SavedGraph::restore(const Backend& backend, Observer& observer) const {
  const bool fresh = was_made_for(backend);
  std::vector<std::string> chosen = kernels;
  for (size_t id = 0; id < chosen.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (!fresh || !backend.can_run(node, chosen[id])) chosen[id] = backend.choose(node);
  }
  if (!fresh) {
    observer.notice(str("The graph ", origin, " was compiled for ", hardware, " in ", dtype, " by ",
                        libraries, ", so its kernel choices are dropped and made anew."));
  } else if (chosen != kernels) {
    observer.notice(str("The graph ", origin, " names kernels that cannot run here, so those ",
                        "choices are dropped and made anew."));
  }
  return arrange(graph, chosen, backend.target());
}

std::vector<fs::path> list_graph_files(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    if (path.extension() == ".graph" && !path.filename().string().starts_with('.')) {
      paths.push_back(path);
    }
  }
  if (error) throw InputError("Cannot read the folder ", folder, ": ", error.message(), ".");
  if (paths.empty()) throw InputError("The folder ", folder, " holds no .graph files.");
  std::ranges::sort(paths);
  return paths;
}

}  // namespace overpaint
