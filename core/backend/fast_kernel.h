// How a back end lists its kernels for an op. One list gives both their names and their code.
#pragma once

#include "backend/backend.h"

namespace overpaint {

/// For the list of ops that a back end runs on the reference kernel.
template <class Kind, class... Listed>
concept OneOf = (std::same_as<Kind, Listed> || ...);

/// `Binding` is what the back end gives its kernels, such as the weights.
template <class Binding>
struct FastKernel {
  std::string name;
  /// May refer to the node that the list was made for.
  std::function<Kernel(const Binding&, int parameter)> bind;
  /// The values of a number that shapes the work, such as a block size. The first is the default,
  /// and the tuner tries each of the others under a name such as "winograd/48".
  std::vector<int> parameters = {0};

  std::string name_with(int parameter) const {
    return parameter == parameters.front() ? name : name + "/" + std::to_string(parameter);
  }
};

template <class Binding>
Texts names_of(const std::vector<FastKernel<Binding>>& kernels) {
  Texts names;
  for (const auto& kernel : kernels) {
    for (const int parameter : kernel.parameters) names.push_back(kernel.name_with(parameter));
  }
  return names;
}

/// Returns an empty function if no kernel in the list has that name.
template <class Binding>
Kernel bind_named(const std::vector<FastKernel<Binding>>& kernels, std::string_view name,
                  const Binding& binding) {
  for (const auto& kernel : kernels) {
    for (const int parameter : kernel.parameters) {
      if (kernel.name_with(parameter) == name) return kernel.bind(binding, parameter);
    }
  }
  return {};
}

}  // namespace overpaint
