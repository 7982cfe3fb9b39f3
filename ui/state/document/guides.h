#pragma once

#include <QObject>

#include "state/document/document.h"

namespace overpaint {

/// A picture or a mask that steers the result: one of a control, a region or a reference.
struct GuidePicture {
  QString title;
  PictureFile* file;
  bool is_mask;
  /// False for a picture that has a shape of its own, such as a reference.
  bool lies_on_canvas;
};

/// Lists those that have a file. The pointers lead into the arguments.
std::vector<GuidePicture> guide_pictures(ControlSettings& controls, PictureFiles& references);

/// Crops or extends the pictures and masks that lie on the canvas from one frame to another. It is
/// slow, and throws InputError.
ControlSettings reframed_controls(ControlSettings controls, const QRect& frame,
                                  const QRect& new_frame);

/// Lets the canvas's tools draw on such a picture. It decodes the picture into the artwork's guide,
/// and encodes each change back into the document's controls or references.
class GuideEditor : public QObject {
  Q_OBJECT

 public:
  GuideEditor(Document& document, QObject* parent);

  /// Makes that entry of `guide_pictures` the current layer.
  void open(size_t index);
  /// The same for the entry that has this file.
  void open_file(const Blob& file);
  /// True while the controls or references lack the latest stroke.
  bool is_behind() const;

 private:
  void follow_document();
  void store();

  Document& document_;
  /// Counts the requests to open a picture, of which only the latest is followed.
  int latest_ = 0;
  bool is_storing_ = false;
};

}  // namespace overpaint
