// The blocks that diffusion transformers and language models share.
#pragma once

#include "base/config.h"
#include "graph/builder.h"

namespace overpaint {

constexpr int kMaxHeads = 256;

/// How an attention layer divides its channels, and prepares each head of its queries and keys.
struct Heads {
  int count = 1;
  int width = 128;
  /// The heads of the keys and values.
  int key_count = count;
  double epsilon = 1e-6;
  /// See op::QkNorm.
  bool zero_centred = false;
  bool rotates_halves = false;
  bool has_norms = true;

  int64_t channels() const { return int64_t{count} * width; }
};

/// The table of a rotary embedding, and the row at which a sequence starts in it.
struct Rotations {
  std::optional<Value> table = {};
  int64_t first_token = 0;

  Rotations from(int64_t token) const { return {table, token}; }
};

/// The names of an attention's layers, by default as diffusers has them.
struct AttentionNames {
  const char* queries = "to_q";
  const char* keys = "to_k";
  const char* values = "to_v";
  const char* query_norm = "norm_q";
  const char* key_norm = "norm_k";
};

struct Projections {
  Value queries;
  Value keys;
  Value values;
};

/// The queries, keys and values of `x`, from layers without biases, normalised and rotated.
Projections project(const Builder& attention, Value x, const Heads& heads,
                    const Rotations& rotations, const AttentionNames& names = {});

/// `visible_keys` is the mask of op::MaskedAttention. Without it, every key is seen.
Value attend(const Builder& attention, const Projections& projections, const Heads& heads,
             std::optional<Value> visible_keys = {});

/// An input that stays the same from step to step.
Value constant_input(const Builder& net, const std::string& name, Shape shape);

/// The constant input "rotations", with a row for each of `tokens`.
Rotations rotations_input(const Builder& net, int64_t batch, int64_t tokens, const Heads& heads);

/// A constant input that counts tokens, once for each batch entry or for each of `queries`.
Value count_input(const Builder& net, const std::string& name, int64_t batch, int64_t queries = 1);

/// The 256 sines and cosines of the input "timestep".
Value timestep_input(const Builder& net, int64_t batch);

/// A config's list of how many of a head's channels each axis of the position rotates.
std::vector<int> read_rotary_axes(const Config& list, const std::vector<int>& usual,
                                  int head_width);

/// The width inside an MLP, from a config's ratio of that to the transformer's `width`.
int read_hidden_width(const Config& ratio, double usual, int64_t width);

}  // namespace overpaint
