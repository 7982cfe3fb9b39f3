#include "runtime/tuning.h"

#include <nlohmann/json.hpp>

#include "backend/backend.h"
#include "base/config.h"
#include "base/strings.h"

namespace overpaint {

std::string dispatch_name(const Graph& graph, const Node& node, Precision precision) {
  const op::Workload workload = graph.workload(node).value();
  return str(workload.kind, " ", workload.sizes, ", ", name_of(precision));
}

fs::path Tuning::usual_file(const Backend& backend) {
  return data_folder() / "tuning" / (file_safe_name(backend.hardware()) + ".json");
}

Tuning Tuning::read(const fs::path& path) {
  const Config file = Config::read(path);
  file.require_version(kVersion);
  const Config dispatches = file["dispatches"];
  if (!dispatches.is_object()) dispatches.reject("must be an object, as overpaint tune writes it");
  Tuning tuning;
  for (const std::string& name : dispatches.keys()) {
    const Config json = dispatches[name];
    Record record{json["kernel"].text(), json["conditions"].text(), {}};
    for (const std::string& kernel : json["seconds"].keys())
      record.seconds[kernel] = json["seconds"][kernel].number();
    tuning.records_[name] = std::move(record);
  }
  return tuning;
}

void Tuning::save(const fs::path& path, const std::string& dispatch, const Record& record) {
  Tuning tuning = fs::exists(path) ? read(path) : Tuning();
  tuning.records_[dispatch] = record;
  Json json = {{"version", kVersion}};
  for (const auto& [name, entry] : tuning.records_) {
    json["dispatches"][name] = {
        {"kernel", entry.kernel}, {"conditions", entry.conditions}, {"seconds", entry.seconds}};
  }
  write_file(path, json_file_text(json));
}

const Tuning::Record* Tuning::find(const Graph& graph, const Node& node,
                                   const Backend& backend) const {
  if (records_.empty() || !graph.workload(node)) return nullptr;
  const auto found = records_.find(dispatch_name(graph, node, backend.target().precision));
  if (found == records_.end()) return nullptr;
  const Record& record = found->second;
  const bool fresh =
      record.conditions == backend.conditions() && backend.can_run(node, record.kernel);
  return fresh ? &record : nullptr;
}

}  // namespace overpaint
