#pragma once

#include <QString>
#include <functional>

#include "protocol/replies.h"

namespace overpaint {

class Banner;

/// Returns true if `name` may be downloaded at once. If it is a published model whose licence
/// restricts its use, the banner shows the licence instead, with a button that calls `accepted`.
bool check_licence(const reply::Catalogue& catalogue, const QString& name, Banner& banner,
                   const std::function<void()>& accepted);

/// Returns a text such as "SD-Turbo (2.6 GB, Stability AI Community License)".
QString offer_text(const reply::Catalogue::Model& model);

/// The model to suggest first: one with a free licence that runs well on the engine's machine.
std::optional<reply::Catalogue::Model> recommended_model(const reply::Catalogue& catalogue);

}  // namespace overpaint
