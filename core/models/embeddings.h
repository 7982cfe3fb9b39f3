// Finds textual inversions, and checks them against a model.
#pragma once

#include "models/model.h"
#include "weights/embedding.h"

namespace overpaint {

/// A sentence on why the model's text encoders cannot take it, if they cannot.
std::optional<std::string> why_unfit(const Embedding& embedding, const Model& model);

/// Throws InputError if it is no embedding, or does not fit.
Embedding open_embedding(const std::string& name, const Model& model, Observer& observer);

/// Adds those of the user's folders whose names stand in the text. One that does not fit is left
/// as words, and the observer is told.
void add_embeddings_named_in(const std::string& text, const Model& model,
                             std::vector<Embedding>& embeddings, Observer& observer);

}  // namespace overpaint
