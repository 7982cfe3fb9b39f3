#include "models/embeddings.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "models/library/folders.h"
#include "models/library/library.h"
#include "models/locate.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

Embedding read_embedding(const fs::path& path) {
  const WeightSource file = open_weights_file(path);
  require_kind(file, FileKind::Embedding);
  return Embedding::read(file, library_name(path)).value();
}

}  // namespace

std::optional<std::string> why_unfit(const Embedding& embedding, const Model& model) {
  const std::vector<ClipConfig>& encoders = model.architecture.text_encoders;
  const fs::path name = embedding.triggers.front();
  // The refiner has only the last of SDXL's encoders.
  const auto same_width = [](const ClipConfig& encoder, const StoredTensor& matrix) {
    return encoder.width == matrix.shape[1];
  };
  if (embedding.matrices.size() != (model.architecture.is_xl() ? 2U : 1U) ||
      !std::equal(encoders.rbegin(), encoders.rend(), embedding.matrices.rbegin(), same_width)) {
    return str("The embedding ", name, " is ", embedding.context_width(), " wide, for ",
               family_of_context(embedding.context_width()), ", and this ",
               name_of(model.architecture.family), " model's text is ",
               model.architecture.unet.context_width, " wide.");
  }
  if (embedding.vectors() <= encoders.front().positions - 2) return std::nullopt;
  return str("The embedding ", name, " has ", embedding.vectors(), " vectors, more than the ",
             encoders.front().positions - 2, " that a text encoder reads at once.");
}

Embedding open_embedding(const std::string& name, const Model& model, Observer& observer) {
  const Location location =
      locate(name, FileKind::Embedding, observer, model.architecture.unet.context_width);
  Embedding embedding = read_embedding(
      location.folder
          ? location.folder->require({"learned_embeds.safetensors", "learned_embeds.bin"})
          : location.file);
  if (const auto reason = why_unfit(embedding, model)) throw InputError("", *reason);
  return embedding;
}

void add_embeddings_named_in(const std::string& text, const Model& model,
                             std::vector<Embedding>& embeddings, Observer& observer) {
  constexpr uintmax_t kLargestEmbedding = 16'000'000;
  const std::string lower_text = lower_case(text);
  const Tokenizer& tokenizer = model.tokenizers.front();
  const std::vector<int> ids = tokenizer.encode(text);
  std::map<std::string, std::optional<std::string>> complaints;
  for (const fs::path& path : find_models_in_folders(observer.stop()).paths) {
    const std::string name = lower_case(library_name(path));
    if (std::error_code ignored; !contains(lower_text, name) ||
                                 fs::file_size(path, ignored) > kLargestEmbedding ||
                                 std::ranges::search(ids, tokenizer.encode(name)).empty() ||
                                 identify(path).kind != FileKind::Embedding) {
      continue;
    }
    Embedding embedding = read_embedding(path);
    const auto reason = why_unfit(embedding, model);
    if (!reason) embeddings.push_back(std::move(embedding));
    if (!reason || !complaints.contains(name)) complaints[name] = reason;
  }
  for (const auto& [name, reason] : complaints) {
    if (reason) observer.notice(*reason + " Its name is read as words.");
  }
}

}  // namespace overpaint
