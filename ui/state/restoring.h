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

/// Replaces recorded names by the user's own files, and lists the missing ones as not honoured.
void find_files(Provenance& found, const KnownFiles& known);

/// Takes the engine settings from `present`, and all others from `request`.
Json restored_values(const Request& request, const Json& present);

/// Unsets the settings that the user had left to the engine.
Request without_automatic(Request request, const Texts& automatic);

/// For inpainting, the recorded size is that of the masked part, and would crop the next picture.
/// If no record says whether the user chose it, this unsets the size and returns it.
std::optional<Size> remove_inpainting_size(Request& request, const AutomaticSettings& automatic);

/// True if the request was run with a picture, a mask, references or a control's picture that it
/// does not hold.
bool has_lost_input(const Request& request);

/// The gallery's results that may be the picture that records these settings, newest first.
QList<GalleryEntry> results_like(const Request& request, const Gallery& gallery);

/// Returns the candidate that `file` is, or was exported from, with its input and mask. An edited
/// picture matches none. It is slow, since it decodes each candidate.
std::optional<GeneratedPicture> find_original(const PictureFile& file,
                                              const QList<GalleryEntry>& candidates);

}  // namespace overpaint
