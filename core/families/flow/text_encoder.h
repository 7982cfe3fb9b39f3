#pragma once

#include "base/config.h"
#include "models/model_files.h"
#include "text/qwen_tokenizer.h"
#include "weights/source.h"

namespace overpaint::flow {

/// A Qwen3 or Qwen3-VL model, as it was found in a folder or a file.
struct TextEncoder {
  /// The config.json of transformers, or one that was inferred from the tensors.
  Config config;
  QwenTokenizer tokenizer;
  /// With the names of `standard_language_model`.
  WeightSource weights;

  /// Reads "text_encoder/" of a diffusers folder, or else a folder that transformers saved.
  static TextEncoder of_folder(ModelFiles& files);
  /// A lone file has no tokenizer, so it gets the built-in one.
  static TextEncoder of_file(WeightSource weights);
};

/// What the library calls a language model of that width, such as "Qwen3-VL 4B".
std::string text_encoder_label(int width, bool has_vision);
/// The same for weights with the names of `standard_language_model`; empty for any other file.
std::string text_encoder_label(const WeightSource& weights);

}  // namespace overpaint::flow
