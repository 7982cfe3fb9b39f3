#pragma once

#include <QObject>

#include "media/provenance.h"
#include "state/document/artwork.h"
#include "state/gallery/gallery_entry.h"

namespace overpaint {

class Banner;
class Controls;
class Document;
class Gallery;
class ProjectSaver;

/// Restores the settings and input that a picture or a result was made with, and reports what could
/// not be restored.
class Restorer : public QObject {
  Q_OBJECT

 public:
  Restorer(const Gallery& gallery, Document& document, const Controls& controls,
           ProjectSaver& saver, Banner& notices, QObject* parent)
      : QObject(parent),
        gallery_(gallery),
        document_(document),
        controls_(controls),
        saver_(saver),
        notices_(notices) {}

  void offer_settings(const Provenance& found);
  /// Restores only the settings, and leaves the canvas alone.
  void restore_settings(const Provenance& found);
  /// Restores the result's settings, input and mask.
  void restore_result(const GeneratedPicture& result);
  /// If `file` is a result in the gallery, restores its settings and input, so that Generate makes
  /// it again. Any other picture goes on the canvas, with its settings.
  void restore_dropped(const PictureFile& file, const Artwork& picture, const Provenance& found);

 private:
  void report_restored(const Provenance& found);
  /// Offers the size that `remove_inpainting_size` left out, if it did.
  void offer_inpainting_size(Request request, const AutomaticSettings& automatic);

  const Gallery& gallery_;
  Document& document_;
  const Controls& controls_;
  ProjectSaver& saver_;
  Banner& notices_;
};

}  // namespace overpaint
