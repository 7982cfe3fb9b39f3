#pragma once

#include "backend/backend.h"

namespace overpaint {

/// The norm of the difference over the norm of `expected`; infinite if `actual` is not finite.
double relative_error(const at::Tensor& actual, const at::Tensor& expected);

/// A small fused graph of awkward sizes, with every kind of op that has a fast kernel.
Graph trial_graph();

/// How far a kernel for `node` is from the reference in fp32, on seeded inputs and weights.
double kernel_error(const Graph& graph, const Node& node, const Target& target,
                    const std::function<Kernel(PackedWeights&)>& bind);

/// What rounding alone explains.
double kernel_tolerance(Precision precision);

}  // namespace overpaint
