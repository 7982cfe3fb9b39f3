#pragma once

#include "layers/layer.h"
#include "layers/paint.h"

namespace overpaint {

/// The picture or the mask of a control or a reference, while it is being drawn on. GuideEditor
/// keeps it equal to the file in the document's settings.
struct Guide {
  /// Its place in `guide_pictures`.
  size_t index = 0;
  /// The file that the pixels were read from or last written to, and their revision then.
  Blob file = {};
  uint64_t revision = 0;
  QRect area = {};
  Layer layer = {};
  /// True for a picture that does not lie over the canvas, such as a reference.
  bool is_shown_alone = false;
};

/// What is on the canvas: the layers, the mask, and where a picture is generated. Copies are cheap.
/// The functions that read or make pixels are slow on a large picture, and throw InputError.
struct Artwork {
  static constexpr int kMaskId = -1;
  static constexpr int kGuideId = -2;

  QString name;
  /// The part of the canvas that is the picture; empty if there is none. Layers may reach beyond
  /// it.
  QRect frame = {};
  Layers layers = {};
  /// It marks what Generate repaints, and is also the selection.
  Layer mask = {.id = kMaskId, .pixels = TiledImage::empty_mask()};
  /// Where Generate paints, if not in the whole frame.
  std::optional<QRect> box = {};
  std::optional<Guide> guide = {};
  /// The id of the layer that the tools work on.
  int current = 0;
  /// True when the artwork has edits that are neither in a saved project nor in a result's input.
  bool has_unsaved_strokes = false;

  static Artwork of(const QString& name, const TiledImage& picture);
  static Artwork read(const PictureFile& picture, const std::optional<PictureFile>& mask = {});
  static Artwork blank(QSize size);

  bool is_empty() const { return frame.isEmpty(); }
  /// Where Generate paints.
  QRect area() const { return box.value_or(frame); }
  bool has_mask() const { return mask.is_visible && mask.pixels.bounds().intersects(area()); }
  /// True if one picture and its mask say all that there is to say about the artwork.
  bool is_flat() const;
  bool is_copy_of(const Artwork& other) const {
    return frame == other.frame && box == other.box && mask == other.mask && layers == other.layers;
  }
  /// The bytes of the tiles that this artwork does not share with `other`.
  int64_t bytes_apart_from(const Artwork& other) const;

  /// These also find the mask and the guide. They return null if no layer has that id.
  const Layer* find(int id) const;
  Layer* find(int id) { return const_cast<Layer*>(std::as_const(*this).find(id)); }
  /// The id of the mask that the selection tools change: a control's while that is being edited.
  int selection_id() const {
    return current == kGuideId && guide && guide->layer.pixels.is_mask() ? kGuideId : kMaskId;
  }
  const TiledImage& selection() const { return find(selection_id())->pixels; }
  /// Throws InputError if the layer or a group around it is locked.
  void require_unlocked(int id) const;
  /// Throws InputError unless a brush can paint on the layer.
  void require_paintable(int id) const;

  /// Where the new frame extends beyond the old one, the edge pixels are repeated and masked.
  Artwork reframed(const QRect& new_frame) const;
  /// Changes the selection, and shows it if it is hidden.
  Artwork with_selection(TiledImage marks) const;
  Artwork with_mask_cleared() const;
  /// Takes a mask's file, which is scaled to the frame.
  Artwork with_mask_from(const PictureFile& file) const;

  /// Paints on the current layer wherever `coverage` is marked.
  Artwork with_paint(const TiledImage& coverage, Paint paint) const;

  /// The layers that the canvas shows: with a guide's picture on top, or that alone.
  Layers shown_layers() const;
  /// The connected pixels that look like the one at `start`.
  TiledImage similar_to(QPoint start, int tolerance) const;
  /// The composite of the frame.
  QImage picture() const;
  /// The same as a file: the one that was opened if it is unchanged, or else a PNG.
  Blob picture_file() const;
  /// A number that changes whenever that picture does.
  size_t picture_version() const;
  /// Returns the request with the frame's picture and, unless it is blank, its mask.
  Request attached_to(Request request) const;
};

}  // namespace overpaint
