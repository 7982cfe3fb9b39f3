// Turns what a picture or a result records into values for the controls.
#pragma once

#include <QHash>
#include <QString>

#include "media/provenance.h"
#include "state/gallery/gallery_entry.h"

namespace overpaint {

class Gallery;
class Session;

/// The user's models, LoRAs, VAEs and embeddings by the names that pictures record them under.
using KnownFiles = QHash<QString, QString>;
KnownFiles known_files(const Session& session);

/// Puts the user's own files in place of names, and lists those that are missing as not honoured.
void find_files(Provenance& found, const KnownFiles& known);

/// All that decides the picture comes from `recipe`, and how the engine works from `present`.
Json restored_values(const Request& recipe, const Json& present);

/// The recipe with the settings that were left to the engine unset again.
Request as_asked(Request recipe, const Texts& automatic);

/// The size of an inpainted recipe is that at which the model saw the masked part, and would crop
/// the next picture. Where no record says whether the user chose it, this unsets it and returns it.
std::optional<Size> take_inpainting_size(Request& recipe, const Automatic& automatic);

/// Whether the recipe was run on a picture or a mask that it no longer holds.
bool has_lost_input(const Request& recipe);

/// The gallery's results that may be the picture that records these settings, newest first.
QList<Kept> results_like(const Request& recipe, const Gallery& gallery);

/// The candidate that `file` is, or was exported from, with its input and mask. A picture that has
/// been edited since matches none. This takes its time.
std::optional<Rendering> find_original(const PictureFile& file, const QList<Kept>& candidates);

}  // namespace overpaint
