#include "state/document/artwork.h"

#include <QFileInfo>

#include "base/errors.h"
#include "layers/compositor.h"
#include "layers/masks.h"
#include "layers/paint.h"
#include "media/mask_file.h"
#include "state/text.h"

namespace overpaint {
namespace {

/// Remembers the last file that was encoded, since a photograph's takes seconds and Generate is
/// often pressed again for the same picture.
class LastEncoding {
 public:
  Blob get(size_t version, const std::function<Blob()>& encode) {
    const std::scoped_lock lock(mutex_);
    if (!file_ || version != version_) file_ = encode();
    version_ = version;
    return file_;
  }

 private:
  std::mutex mutex_;
  size_t version_ = 0;
  Blob file_;
};

/// Returns null unless the composite is exactly one layer's pixels.
const Layer* only_visible(const Layers& layers) {
  if (std::ranges::count(layers, true, &Layer::is_visible) != 1) return nullptr;
  const Layer& layer = *std::ranges::find(layers, true, &Layer::is_visible);
  return !layer.is_group && layer.opacity == 1 && layer.blend == BlendMode::Normal ? &layer
                                                                                   : nullptr;
}

}  // namespace

Artwork Artwork::of(const QString& name, const TiledImage& picture) {
  const Layer layer{.name = name, .pixels = picture};
  return {.name = name, .frame = picture.rect(), .layers = {layer}, .current = layer.id};
}

Artwork Artwork::read(const PictureFile& picture, const std::optional<PictureFile>& mask) {
  const Artwork artwork =
      of(QFileInfo(text_of(picture.name)).fileName(), TiledImage::decode(picture));
  return mask ? artwork.with_mask_from(*mask) : artwork;
}

Artwork Artwork::blank(QSize size) {
  QImage paper = blank_image(size);
  paper.fill(Qt::white);
  return of(QObject::tr("Sketch"), TiledImage(paper));
}

bool Artwork::is_flat() const {
  if (is_empty()) return true;
  if (layers.size() != 1 || box || !mask.is_visible || mask.is_locked) return false;
  const Layer& layer = layers.front();
  return layer == Layer{layer.id, name, layer.pixels} && (frame | layer.bounds()) == frame;
}

int64_t Artwork::bytes_apart_from(const Artwork& other) const {
  int64_t bytes = 0;
  const auto add = [&](const Layer& layer) {
    const Layer* twin = other.find(layer.id);
    bytes += layer.pixels.bytes_apart_from(twin ? twin->pixels : TiledImage());
  };
  each_layer(layers, add);
  add(mask);
  if (guide) add(guide->layer);
  return bytes;
}

const Layer* Artwork::find(int id) const {
  if (id == kMaskId) return &mask;
  if (id == kGuideId) return guide ? &guide->layer : nullptr;
  const std::vector<const Layer*> path = path_to(layers, id);
  return path.empty() ? nullptr : path.back();
}

void Artwork::require_unlocked(int id) const {
  if (!find(id)) throw InputError("Choose a layer first.");
  if (id == kMaskId && mask.is_locked) throw InputError("The mask is locked.");
  for (const Layer* layer : path_to(layers, id)) {
    if (layer->is_locked) throw InputError("“", layer->name.toStdString(), "” is locked.");
  }
}

void Artwork::require_paintable(int id) const {
  require_unlocked(id);
  if (find(id)->is_group)
    throw InputError("A group cannot be painted on: choose one of its layers.");
  for (const Layer* layer : path_to(layers, id)) {
    if (!layer->is_visible) throw InputError("“", layer->name.toStdString(), "” is hidden.");
  }
}

Artwork Artwork::reframed(const QRect& new_frame) const {
  if (!new_frame.intersects(frame)) throw InputError("Nothing of the picture would be left.");
  check_canvas_area(new_frame);
  Artwork result = *this;
  result.frame = new_frame;
  if (frame.contains(new_frame)) return result;

  const QRect kept = frame & new_frame;
  QPainterPath shape;
  shape.addRect(new_frame);
  shape.addRect(kept);
  const TiledImage added = mask_of_shape(shape);
  const QPoint shift = new_frame.topLeft() - kept.topLeft();
  const QImage extended =
      cut(composite(layers, kept), {shift.x(), shift.y(), {new_frame.width(), new_frame.height()}});
  result.layers.insert(result.layers.begin(),
                       {.name = QObject::tr("Extension"),
                        .pixels = masked_part(TiledImage(extended, new_frame.topLeft()), added)});
  check_layer_limits(result.layers);
  // The mask fades into the old picture, so that the new part joins it without a seam.
  const Mask faded =
      feathered(levels_of(added, new_frame), std::min(kept.width(), kept.height()) / 10);
  result.mask.pixels = combined(mask.pixels, tiled_mask(faded, new_frame.topLeft()), Combine::Add);
  result.mask.is_visible = true;
  return result;
}

Artwork Artwork::with_selection(TiledImage marks) const {
  require_unlocked(selection_id());
  Artwork result = *this;
  Layer& layer = *result.find(selection_id());
  layer.pixels = std::move(marks);
  layer.is_visible = true;
  return result;
}

Artwork Artwork::with_mask_cleared() const {
  Artwork result = *this;
  result.mask.pixels = TiledImage::empty_mask();
  return result;
}

Artwork Artwork::with_mask_from(const PictureFile& file) const {
  MaskReading reading = read_mask_file(file, {{frame.width(), frame.height()}, {}});
  // Copying a photograph's pixels is slow, and only a mask with transparency is compared with them.
  if (reading.depends_on_picture) reading = read_mask_file(file, from_qimage(picture()));
  return with_selection(tiled_mask(reading.mask, frame.topLeft()));
}

Artwork Artwork::with_paint(const TiledImage& coverage, Paint paint) const {
  require_paintable(current);
  Artwork result = *this;
  Layer& layer = *result.find(current);
  paint.locks_alpha = layer.locks_alpha;
  layer.pixels = painted(layer.pixels, coverage, paint);
  return result;
}

Layers Artwork::shown_layers() const {
  constexpr double kGuideOpacity = 0.7;
  if (current != kGuideId || !guide || guide->layer.pixels.is_mask()) return layers;
  if (guide->is_shown_alone) return {guide->layer};
  Layers shown = layers;
  shown.push_back(guide->layer);
  shown.back().opacity = kGuideOpacity;
  return shown;
}

TiledImage Artwork::similar_to(QPoint start, int tolerance) const {
  const QRect within = frame | area();
  return similar_pixels(composite(shown_layers(), within), within.topLeft(), start, tolerance);
}

QImage Artwork::picture() const { return composite(layers, frame); }

Blob Artwork::picture_file() const {
  const Layer* layer = only_visible(layers);
  if (layer && layer->pixels.file() && layer->pixels.rect() == frame) return layer->pixels.file();
  static LastEncoding last;
  return last.get(picture_version(), [this] { return png_of(picture()); });
}

size_t Artwork::picture_version() const { return qHashMulti(0, composite_version(layers), frame); }

Request Artwork::attached_to(Request request) const {
  if (is_empty()) return request;
  request.image = {name.toStdString(), picture_file()};
  if (!mask.is_visible || !mask.pixels.bounds().intersects(frame) ||
      !bounds_of(levels_of(mask.pixels, frame)))
    return request;
  static LastEncoding last;
  request.mask = {"mask", last.get(qHashMulti(0, mask.pixels.revision(), frame),
                                   [this] { return mask_png(mask.pixels, frame); })};
  return request;
}

}  // namespace overpaint
