// What must hold for any bytes that a parser is given. Property tests and fuzzers share these:
// each either accepts, and its result is sound, or throws InputError. All else is a fault.
#pragma once

#include <ATen/core/Tensor.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/system.h"
#include "graph/graph_json.h"
#include "runtime/graph_file.h"
#include "text/prompt.h"
#include "weights/gguf.h"
#include "weights/pickled_tensors.h"
#include "weights/safetensors.h"

namespace overpaint::parsers {

inline void require(bool sound) {
  if (!sound) throw std::logic_error("A parser accepted something that is not sound.");
}

/// The format stores at most `most_per_byte` values in a byte.
inline bool tensor_file(std::string_view bytes, WeightSource (&open)(const fs::path&),
                        int64_t most_per_byte) try {
  const Descriptor file(memfd_create("tensors", 0));
  require(write(file.number(), bytes.data(), bytes.size()) == std::ssize(bytes));
  int64_t elements = 0;
  for (const auto& [name, tensor] : open(str("/proc/self/fd/", file.number())).tensors) {
    elements += tensor.elements();
    require(elements >= 0 && elements <= most_per_byte * std::ssize(bytes));
    require(tensor.read().numel() == tensor.elements());
  }
  return true;
} catch (const InputError&) {
  return false;
}

inline bool safetensors(std::string_view bytes) { return tensor_file(bytes, open_safetensors, 1); }
inline bool gguf(std::string_view bytes) { return tensor_file(bytes, open_gguf, 4); }

inline bool pickle(std::string_view bytes) try {
  const pickle::Document document = pickle::read(bytes, "the input");
  for (const auto& [name, tensor] : find_pickled_tensors(document, "the input").tensors) {
    require(tensor.offset >= 0 && tensor.shape.size() == tensor.strides.size());
    if (std::ranges::count(tensor.shape, 0) > 0) continue;
    int64_t last = 0;
    for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
      require(tensor.shape[axis] > 0 && tensor.strides[axis] >= 0);
      last += (tensor.shape[axis] - 1) * tensor.strides[axis];
    }
    require(tensor.span == last + 1);
  }
  return true;
} catch (const InputError&) {
  return false;
}

/// This one accepts everything.
inline void prompt(std::string_view bytes) {
  const Prompt read = parse_prompt(std::string(bytes));
  for (const Phrase& phrase : read.phrases) {
    require(std::abs(phrase.weight) <= kMaxPromptWeight && phrase.is_break == phrase.text.empty());
  }
  for (const LoraChoice& lora : read.loras) {
    require(std::isfinite(lora.text_weight) && std::isfinite(lora.unet_weight));
  }
}

/// `body` gets the right checksum, so that the checks behind that one are reached.
inline std::optional<SavedGraph> graph(std::string_view body) try {
  SavedGraph saved =
      SavedGraph::parse(str("overpaint-graph 1 ", sha256_text(body), "\n", body), "the input");
  require(fingerprint(SavedGraph::parse(saved.bytes(), "the copy").graph) ==
          fingerprint(saved.graph));
  return saved;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace overpaint::parsers
