#pragma once

#include <array>
#include <span>
#include <string_view>
#include <variant>

#include "base/config.h"
#include "settings/request.h"

namespace overpaint {

template <class T>
using Field = std::optional<T> Request::*;

/// What a setting decides: which weights make up the model, what is added to them, what is
/// painted, how the work is done, or what a job of many items reads and writes.
enum class Scope : uint8_t { Model, Addition, Picture, Engine, Job };

/// The one declaration of a setting (in declarations.cpp), from which come its flag, its protocol
/// field, its tooltip and its validation.
struct Setting {
  std::string_view name;
  std::variant<Field<std::string>, Field<double>, Field<int>, Field<uint64_t>, Field<bool>,
               Field<Size>, Field<PictureFile>, Field<Bytes>, Field<Texts>>
      field;
  Scope scope;
  std::string_view help;
  /// The range of a number, of a size's sides or of a text's length in bytes.
  double least = 0;
  double most = 0;
  std::vector<std::string_view> choices = {};

  template <class T>
  bool holds() const {
    return std::holds_alternative<Field<T>>(field);
  }

  /// Sets the field from what a user typed: for a picture, its path. A list gains an entry.
  /// Throws InputError.
  void assign(Request& request, const std::string& text) const;
};

/// Those that an embedding job takes.
inline constexpr std::array kEmbeddingSettings{
    "input",      "prompts",   "column",     "path-column", "rewrite",     "caption-suffix",
    "suffix-for", "limit",     "model",      "family",      "overlay",     "overlay-ignore",
    "lora",       "clip-skip", "output",     "format",      "store-dtype", "tokens",
    "overwrite",  "verify",    "check",      "shard",       "parts",       "batch",
    "device",     "dtype",     "text-dtype", "eager",       "threads",     "memory-limit",
    "tuning",     "untuned"};

/// Those that tuning takes.
inline constexpr std::array kTuningSettings{
    "model",    "family",     "refiner",  "component", "op",         "size",      "batch",
    "guidance", "tokens",     "with-vae", "dtype",     "text-dtype", "vae-dtype", "device",
    "threads",  "iterations", "seconds",  "overwrite", "check",      "dump",      "output"};

/// Those that describe a run of training.
inline constexpr std::array kTrainingSettings{"input",     "vae",  "to-vae",        "scale",
                                              "size",      "name", "train-steps",   "batch",
                                              "optimiser", "loss", "learning-rate", "lr-schedule",
                                              "dropout",   "seed", "log-every",     "save-every"};

std::span<const Setting> all_settings();
const Setting& find_setting(std::string_view name);

/// The settings that are set, by name. A picture gives only its name.
Json settings_to_json(const Request& request);

/// Reads and validates an object of settings. Pictures are not allowed: they come as bytes.
Request settings_from_config(const Config& settings);

/// The same from JSON, such as `settings_to_json` gave. The names of pictures are passed over.
Request settings_from_json(Json settings);

/// The settings of `request` that are of that scope.
Request settings_of(Scope scope, const Request& request);

/// Sets whatever `request` leaves unset and `defaults` does not.
void fill_unset(Request& request, const Request& defaults);

}  // namespace overpaint
