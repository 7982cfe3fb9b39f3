#include "models/embeddings.h"

#include <algorithm>

#include "base/errors.h"
#include "models/library/folders.h"
#include "models/library/library.h"
#include "models/locate.h"
#include "text/triggers.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

Embedding read_embedding(const fs::path& path) {
  constexpr int kMaxFolders = 4;
  const WeightSource file = open_weights_file(path);
  require_kind(file, FileKind::Embedding);
  Embedding embedding = Embedding::read(file, library_name(path)).value();
  // ComfyUI also takes the file's extension, and the folders that it is in.
  fs::path folder = path.parent_path();
  std::string folders;
  for (int count = 0; count <= kMaxFolders; ++count) {
    for (const std::string& name : {library_name(path), path.filename().string()}) {
      embedding.triggers.push_back(str(kEmbeddingMark, folders, name));
    }
    folders.insert(0, folder.filename().string() + "/");
    folder = folder.parent_path();
  }
  return embedding;
}

bool is_named_in(const std::string& text, const Embedding& embedding) {
  return std::ranges::any_of(embedding.triggers,
                             [&](const std::string& word) { return has_word(text, word); });
}

void report_missing_embeddings(const std::string& text, const std::vector<Embedding>& embeddings,
                               Observer& observer) {
  const std::string lower_text = lower_case(text);
  for (size_t at = lower_text.find(kEmbeddingMark); at != std::string::npos;
       at = lower_text.find(kEmbeddingMark, at + 1)) {
    const std::string rest = lower_text.substr(at);
    const auto starts_rest = [&](const std::string& word) {
      const std::string lower = lower_case(word);
      return (rest.starts_with(lower) || rest.starts_with(kEmbeddingMark + lower)) &&
             has_word(rest, word);
    };
    if (std::ranges::none_of(embeddings, [&](const Embedding& embedding) {
          return std::ranges::any_of(embedding.triggers, starts_rest);
        })) {
      observer.notice(str("No embedding that fits the model was found for ",
                          fs::path(rest.substr(0, rest.find_first_of(" ,\n"))),
                          ", so it is read as words."));
    }
  }
}

}  // namespace

Embedding open_embedding(const std::string& name, const Model& model, Observer& observer) {
  const Location location =
      locate(name, FileKind::Embedding, observer, model.capabilities.context_width);
  Embedding embedding = read_embedding(
      location.folder
          ? location.folder->require({"learned_embeds.safetensors", "learned_embeds.bin"})
          : location.file);
  if (const auto reason = model.why_unfit(embedding)) throw InputError("", *reason);
  return embedding;
}

void add_embeddings_named_in(const std::string& text, const Model& model,
                             std::vector<Embedding>& embeddings, Observer& observer) {
  constexpr uintmax_t kMaxEmbeddingBytes = 16'000'000;
  const std::string lower_text = lower_case(text);
  const auto found = cached_models_in_folders(observer.stop());
  std::map<std::string, std::optional<std::string>> complaints;
  for (size_t index = 0; index < found->paths.size(); ++index) {
    const fs::path& path = found->paths[index];
    const std::string& name = found->lower_names[index];
    // diffusers gives every embedding's file this name, and keeps a token such as <moth> inside.
    const bool may_be_named = (contains(lower_text, name) && has_word(text, name)) ||
                              (name == "learned_embeds" && contains(text, "<"));
    if (std::error_code ignored; !may_be_named ||
                                 fs::file_size(path, ignored) > kMaxEmbeddingBytes ||
                                 identify(path).kind != FileKind::Embedding) {
      continue;
    }
    Embedding embedding = read_embedding(path);
    if (!is_named_in(text, embedding)) continue;
    const auto reason = model.why_unfit(embedding);
    if (!reason) embeddings.push_back(std::move(embedding));
    if (!reason || !complaints.contains(name)) complaints[name] = reason;
  }
  for (const auto& [name, reason] : complaints) {
    if (reason) observer.notice(*reason + " Its name is read as words.");
  }
  report_missing_embeddings(text, embeddings, observer);
}

void report_unused_embeddings(const std::string& text, const std::vector<Embedding>& embeddings,
                              size_t chosen, Observer& observer) {
  for (size_t index = 0; const Embedding& embedding : embeddings) {
    const fs::path name = embedding.triggers.front();
    const bool is_named = is_named_in(text, embedding);
    if (index++ < chosen && !is_named) {
      observer.notice(str("The embedding ", name, " has no effect, as no prompt names it."));
    }
    if (is_named && !embedding.ignored.empty()) {
      observer.notice(str("Ignored ", counted(embedding.ignored.size(), "tensor"),
                          " of the embedding ", name, ", such as ", embedding.ignored.front(),
                          "."));
    }
  }
}

}  // namespace overpaint
