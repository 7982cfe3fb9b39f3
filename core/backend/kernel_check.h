#pragma once

#include "backend/backend.h"

namespace overpaint {

/// The norm of the difference over the norm of `expected`; infinite if `actual` is not finite.
double relative_error(const at::Tensor& actual, const at::Tensor& expected);

/// A small fused graph with every kind of op that has a fast kernel, by default of awkward widths.
Graph trial_graph(int64_t first_width = 36, int64_t second_width = 34);

/// How far a kernel for `node` is from the reference in fp32, on seeded inputs and weights.
double kernel_error(const Graph& graph, const Node& node, const Target& target,
                    const std::function<Kernel(PackedWeights&)>& bind);

}  // namespace overpaint
