// Finds textual inversions, and checks them against a model.
#pragma once

#include "models/model.h"
#include "weights/embedding.h"

namespace overpaint {

/// Throws InputError if the file is no embedding, or does not fit.
Embedding open_embedding(const std::string& name, const Model& model, Observer& observer);

/// Adds the embeddings from the user's folders that the text names. The name of one that does not
/// fit is read as words, with a notice.
void add_embeddings_named_in(const std::string& text, const Model& model,
                             std::vector<Embedding>& embeddings, Observer& observer);

/// Sends notices on the tensors that go unused, and on each of the first `chosen` embeddings
/// that the text does not name.
void report_unused_embeddings(const std::string& text, const std::vector<Embedding>& embeddings,
                              size_t chosen, Observer& observer);

}  // namespace overpaint
