// Turns what a picture or a result records into values for the controls.
#pragma once

#include <QHash>
#include <QString>

#include "media/provenance.h"

namespace overpaint {

class Session;

/// The user's models, LoRAs, VAEs and embeddings by the names that pictures record them under.
using KnownFiles = QHash<QString, QString>;
KnownFiles known_files(const Session& session);

/// Puts the user's own files in place of names, and lists those that are missing as not honoured.
void find_files(Provenance& found, const KnownFiles& known);

/// All that decides the picture comes from `recipe`, and how the engine works from `present`.
Json restored_values(const Request& recipe, const Json& present);

}  // namespace overpaint
