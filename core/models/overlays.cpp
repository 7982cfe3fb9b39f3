#include "models/overlays.h"

#include <ranges>

#include "base/errors.h"
#include "base/system.h"
#include "models/folder_files.h"
#include "models/locate.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

void remark_on_keys(Model& model, const std::string& origin, const char* what, const Texts& names) {
  if (names.empty()) return;
  const Texts first(names.begin(), names.begin() + std::min<ptrdiff_t>(3, std::ssize(names)));
  model.remarks.push_back(str("The overlay ", origin, " has ", counted(names.size(), what), ": ",
                              join(first), names.size() > first.size() ? " and more." : "."));
}

/// `overlay` is COMPONENT=FILE. Tensors that match one of the `ignored` patterns keep their values.
void apply_overlay(Model& model, const std::string& overlay, const Texts& ignored,
                   const NetworkExtractor& extract, Observer& observer) {
  const std::string component = overlay.substr(0, overlay.find('='));
  if (component == overlay || !model.weights.contains(component)) {
    throw InputError("An overlay is COMPONENT=FILE, where this model's components are ",
                     join(model.weights | std::views::keys), ", not ", fs::path(overlay), ".");
  }
  WeightSource& weights = model.weights.at(component);
  const Location location = locate(overlay.substr(component.size() + 1), FileKind::Other, observer);
  WeightSource part = extract(
      component, location.folder ? read_weights(*location.folder, "", component.starts_with("text"))
                                 : open_weights_file(location.file));

  const auto is_ignored = [&](const std::string& name) {
    return std::ranges::any_of(
        ignored, [&](const std::string& pattern) { return matches_pattern(name, pattern); });
  };
  Texts missing;
  Texts unexpected;
  for (const auto& [name, tensor] : weights.tensors) {
    if (is_ignored(name)) continue;
    if (part.has(name)) {
      part.require({{name, tensor.shape}});
    } else {
      missing.push_back(name);
    }
  }
  std::erase_if(part.tensors, [&](const auto& entry) {
    if (!is_ignored(entry.first) && !weights.has(entry.first)) unexpected.push_back(entry.first);
    return is_ignored(entry.first) || !weights.has(entry.first);
  });
  if (part.tensors.empty()) {
    throw InputError("The overlay ", part.origin, " changes no tensor of the ", component, ".");
  }
  remark_on_keys(model, part.origin, "missing key", missing);
  remark_on_keys(model, part.origin, "unexpected key", unexpected);
  weights.absorb(std::move(part));
}

}  // namespace

void apply_overlays(Model& model, const Request& request, const NetworkExtractor& extract,
                    Observer& observer) {
  for (const std::string& overlay : request.overlays.value_or(Texts()))
    apply_overlay(model, overlay, request.overlay_ignore.value_or(Texts()), extract, observer);
}

}  // namespace overpaint
