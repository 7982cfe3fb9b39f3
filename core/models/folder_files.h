// The files that every family's diffusers folders have.
#pragma once

#include "base/config.h"
#include "models/library/identity.h"
#include "models/locate.h"
#include "models/model.h"
#include "models/model_files.h"
#include "protocol/observer.h"
#include "text/byte_pairs.h"

namespace overpaint {

/// The newest "version" of a folder's overpaint.json that can be read.
constexpr int kModelCardVersion = 1;

/// Opens one network's weights, in any variant or shards. `folder` is empty or ends with a slash.
WeightSource read_weights(ModelFiles& files, const std::string& folder,
                          bool is_text_encoder = false);

/// Reads overpaint.json, in which a model may describe itself and recommend settings.
void read_model_card(ModelFiles& files, Model& model);

std::optional<Config> read_if_present(ModelFiles& files, const std::string& name);

/// The config.json of a folder, or of a file that has a name of diffusers or transformers and so
/// may still lie in its folder. It is empty if there is none.
Config config_beside(const Location& location);

/// Reads a tokenizer's vocabulary. `path` is the vocab.json or the tokenizer.json of `folder`.
Vocabulary read_vocabulary(ModelFiles& files, const std::string& folder, const fs::path& path);
/// The ids of its added tokens, which releases of transformers have kept in three different files.
std::map<std::string, int> read_added_tokens(ModelFiles& files, const std::string& folder,
                                             const fs::path& vocabulary);

/// The weights and the config of a folder that transformers saved, or of its one file. A file that
/// has been taken out of its folder gets an empty config. Throws InputError unless it is of that
/// kind.
std::pair<WeightSource, Config> open_transformers_model(const std::string& name, FileKind kind,
                                                        Observer& observer);

}  // namespace overpaint
