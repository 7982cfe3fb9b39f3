#include "pipelines/controls/open_controls.h"

#include "base/errors.h"
#include "models/locate.h"
#include "settings/controls.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

StepRange range_of(const Record& record) {
  const StepRange range{record.value_or("start", 0.), record.value_or("end", 1.)};
  if (range.start < range.end) return range;
  throw InputError("The start of ", fs::path(*record.find<std::string>("file")),
                   " must come before its end.");
}

int union_type(const Record& record, const ControlNet& control) {
  static const std::map<std::string, int> indices{{"pose", 0},     {"depth", 1},   {"scribble", 2},
                                                  {"canny", 3},    {"lineart", 3}, {"normal", 4},
                                                  {"segments", 5}, {"tile", 6},    {"repaint", 7}};
  if (control.types == 0) return 0;
  const std::string type = control_type(record);
  const std::string& origin = control.network.weights.origin;
  if (type.empty())
    throw InputError("The ControlNet ", origin,
                     " is a Union model, so it needs a type or a preprocessor, such as type=pose.");
  if (indices.at(type) >= control.types)
    throw InputError("The ControlNet ", origin, " does not know the type ", type,
                     ", which only ProMax has.");
  return indices.at(type);
}

/// Names components "control", "control_2" and so on, with one name for each file.
class ComponentNames {
 public:
  /// Returns "" for the first file of a kind, and then "_2" and so on.
  std::string suffix_for(const std::string& kind, const std::string& file) {
    Texts& files = files_[kind];
    const auto index = std::ranges::find(files, file) - files.begin();
    if (index == std::ssize(files)) files.push_back(file);
    return index == 0 ? "" : str("_", index + 1);
  }

 private:
  std::map<std::string, Texts> files_;
};

}  // namespace

OpenControls OpenControls::open(const ControlSettings& settings, const Model& model,
                                const Targets& targets, Runtime& runtime, Observer& observer) {
  ComponentNames names;
  const auto managed = [&](NetworkSpec spec, const char* kind) {
    const std::string suffix = names.suffix_for(kind, spec.weights.origin);
    if (!suffix.empty()) spec.title += " " + suffix.substr(1);
    return ManagedNetwork(std::move(spec), kind + suffix, model.family, targets, runtime);
  };
  const auto locate_file = [&](const Record& record, FileKind kind) {
    return locate(*record.find<std::string>("file"), kind, observer,
                  model.capabilities.context_width);
  };

  OpenControls all;
  for (const Record& record : settings.controls.value_or(Records())) {
    const StepRange range = range_of(record);
    const ControlNet control = model.open_control(locate_file(record, FileKind::ControlNet));
    for (const std::string& remark : control.remarks) observer.notice(remark);
    all.controls.push_back(
        {record, range, control, managed(control.network, "control"), union_type(record, control)});
    if (preprocessor_of(record) != "depth") continue;
    const std::string name = preprocess_request(record).model.value();
    all.controls.back().depth.emplace(name, targets, runtime, observer,
                                      "depth" + names.suffix_for("depth", name));
  }
  for (const Record& record : settings.ip_adapters.value_or(Records())) {
    const StepRange range = range_of(record);
    const Location location = locate_file(record, FileKind::IpAdapter);
    const IpAdapter adapter = model.open_ip_adapter(open_weights_file(
        location.folder ? location.folder->require({"ip_adapter.safetensors", "ip_adapter.bin"})
                        : location.file));
    for (const std::string& remark : adapter.remarks) observer.notice(remark);
    const auto* named = record.find<std::string>("encoder");
    NetworkSpec encoder =
        ImageEncoder::open(named ? *named : ImageEncoder::find_for(adapter, observer), observer);
    if (!ImageEncoder::fits(encoder.weights, adapter))
      throw InputError("The IP-Adapter ", adapter.network.weights.origin, " takes encodings of ",
                       adapter.encoding_width, " channels, which the image encoder ",
                       encoder.weights.origin, " does not give.");
    all.adapters.push_back({record, range, adapter, managed(adapter.network, "ip_adapter"),
                            ImageEncoder(managed(std::move(encoder), "image_encoder"))});
  }
  return all;
}

std::vector<ManagedNetwork> OpenControls::networks() const {
  std::vector<ManagedNetwork> all;
  const auto add = [&](const ManagedNetwork& network) {
    if (std::ranges::count(all, network.component(), &ManagedNetwork::component) == 0)
      all.push_back(network);
  };
  for (const OpenControl& each : controls) {
    add(each.network);
    if (each.depth) add(each.depth->network());
  }
  for (const OpenIpAdapter& each : adapters) {
    add(each.network);
    add(each.encoder.network());
  }
  return all;
}

ExtraInputs OpenControls::extras() const {
  ExtraInputs extras{.residuals = !controls.empty()};
  for (const OpenIpAdapter& each : adapters) extras.picture_tokens.push_back(each.adapter.tokens);
  return extras;
}

}  // namespace overpaint
