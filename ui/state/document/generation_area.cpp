#include "state/document/generation_area.h"

#include <QPainter>
#include <cmath>

#include "base/errors.h"
#include "layers/compositor.h"
#include "layers/masks.h"
#include "layers/paint.h"
#include "media/hole_filling.h"
#include "media/inpainting_region.h"
#include "media/mask_file.h"
#include "settings/controls.h"
#include "settings/settings.h"
#include "settings/sizes.h"
#include "state/document/guides.h"
#include "state/document/layer_edits.h"
#include "state/restoring.h"
#include "state/text.h"

namespace overpaint {
namespace {

/// The engine refuses a mask that marks nothing, and such a control has no effect in the box.
void remove_controls_outside(ControlSettings& controls) {
  for (const ControlList& list : kControlLists) {
    std::optional<Records>& records = controls.*list.records;
    if (!records) continue;
    std::erase_if(*records, [](const Record& record) {
      const auto* mask = record.find<PictureFile>("mask");
      return mask && !bounds_of(read_mask_file(*mask).mask);
    });
    if (records->empty()) records.reset();
  }
}

/// An artwork of one opaque layer that fills the box.
Artwork box_alone(const Artwork& artwork) {
  const QRect box = artwork.box.value();
  QImage picture = composite(artwork.layers, box);
  TiledImage mask = artwork.mask.is_visible ? artwork.mask.pixels : TiledImage::empty_mask();
  if (!is_opaque(picture)) {
    const TiledImage empty = transparent_part(picture, box.topLeft());
    // The mask fades into the paint, so that the new part joins it without a seam.
    mask = combined(mask, feathered(empty, std::min(box.width(), box.height()) / 16), Combine::Add);
    picture = filled_from_surroundings(picture);
  }
  Artwork alone = Artwork::of(artwork.name, TiledImage(picture, box.topLeft()));
  alone.mask.pixels = mask;
  return alone;
}

/// What the mask marks within the artwork's area, if the model will see only that part.
std::optional<Region> cropped_part(const Artwork& artwork, const Request& request,
                                   int native_side) {
  const QRect area = artwork.area();
  const bool is_cropped = request.mask_area
                              ? request.mask_area == "masked"
                              : is_too_large({area.width(), area.height()}, native_side);
  if (!artwork.has_mask() || !is_cropped) return std::nullopt;
  const int blur = request.mask_blur.value_or(kUsualMaskBlur);
  const QRect bounds = (artwork.mask.pixels.bounds().adjusted(-blur, -blur, blur, blur) & area)
                           .translated(-area.topLeft());
  if (bounds.isEmpty()) return std::nullopt;
  return Region{bounds.left(), bounds.top(), {bounds.width(), bounds.height()}};
}

}  // namespace

Request with_canvas(Request request, const Artwork& artwork) {
  if (!artwork.box) return artwork.attached_to(std::move(request));
  ControlSettings& controls = request;
  controls = reframed_controls(controls, artwork.frame, *artwork.box);
  remove_controls_outside(controls);
  return is_box_empty(artwork) ? request : box_alone(artwork).attached_to(std::move(request));
}

bool is_box_empty(const Artwork& artwork) {
  if (!artwork.box) return false;
  bool is_empty = true;
  TiledImage::each_corner(*artwork.box, [&](QPoint corner) {
    const QImage tile = is_empty ? composite_tile(artwork.layers, corner, 0) : QImage();
    if (!tile.isNull())
      is_empty = TiledImage(tile.copy(artwork.box->translated(-corner) & tile.rect())).is_blank();
  });
  return is_empty;
}

Size size_for_box(const QRect& box, int native_side, int step) {
  const double scale = std::max(1.0, native_side / std::sqrt(1.0 * box.width() * box.height()));
  const auto rounded = [&](int side) { return step * std::max(1, qRound(side * scale / step)); };
  return {rounded(box.width()), rounded(box.height())};
}

Artwork with_masked_part_filled(const Artwork& artwork) {
  if (!artwork.has_mask()) throw InputError("Select what is to be removed first.");
  // A selection tends to miss an object's outermost pixels, from which the model would paint it
  // again.
  const QRect marked = artwork.mask.pixels.bounds() & artwork.area();
  const int margin = 3 + std::min(marked.width(), marked.height()) / 16;
  Artwork filled = artwork;
  filled.mask.pixels = grown(artwork.mask.pixels, margin, artwork.area());
  const QRect around =
      marked.adjusted(-4 * margin, -4 * margin, 4 * margin, 4 * margin) & artwork.area();
  const TiledImage holed = painted(TiledImage(composite(artwork.layers, around), around.topLeft()),
                                   filled.mask.pixels, {.erases = true});
  const TiledImage patch(filled_from_surroundings(holed.whole()), around.topLeft());
  filled.layers.push_back({.pixels = masked_part(patch, filled.mask.pixels)});
  return filled;
}

Placement placement_of(const Artwork& artwork, const Request& request, int native_side) {
  const QRect area = artwork.area();
  const Size picture{area.width(), area.height()};
  const std::optional<Region> part = cropped_part(artwork, request, native_side);
  if (!part) return {area, artwork.box.has_value(), area};
  const Region& marked = *part;
  const int padding = request.mask_padding.value_or(kUsualMaskPadding);
  const Region seen = region_around(
      marked, padding, picture,
      request.size.value_or(size_for_masked_part(marked, padding, picture, native_side)));
  return {area,
          artwork.box.has_value(),
          {area.left() + seen.left, area.top() + seen.top, seen.size.width, seen.size.height}};
}

Size automatic_size_for(const Artwork& artwork, const Request& request, int native_side, int step) {
  const QRect area = artwork.area();
  if (area.isEmpty()) return {native_side, native_side};
  Size picture{area.width(), area.height()};
  if (const std::optional<Region> part = cropped_part(artwork, request, native_side)) {
    return rounded_down(
        size_for_masked_part(*part, request.mask_padding.value_or(kUsualMaskPadding), picture,
                             native_side),
        step);
  }
  // With a mask, the engine pads the picture, and does not crop it.
  if (artwork.has_mask())
    picture = rounded_down({picture.width + step - 1, picture.height + step - 1}, step);
  return automatic_size(picture, native_side, step);
}

std::optional<QRect> place_of(QSize size, const Request& request, const Placement& placement) {
  const QRect& area = placement.area;
  if (area.isEmpty()) return QRect({}, size);
  if (size == area.size() || request.fit == "stretch" || !request.image) return area;
  // This follows `fit` in media/framing.h, which cuts a few pixels off without scaling.
  const QSize excess = area.size() - size;
  const bool is_padded = request.fit == "pad";
  const bool is_only_cut =
      !is_padded && excess.isValid() && excess.width() < 8 && excess.height() < 8;
  const QSize covered = is_only_cut
                            ? size
                            : size.scaled(area.size(), is_padded ? Qt::KeepAspectRatioByExpanding
                                                                 : Qt::KeepAspectRatio);
  if (!placement.is_box && size.width() > covered.width() * 5 / 4) return std::nullopt;
  const QSize margins = area.size() - covered;
  return QRect(area.topLeft() + QPoint(margins.width() / 2, margins.height() / 2), covered);
}

Layer layer_of(const GeneratedPicture& result, const QRect& place) {
  const Request& request = result.request;
  QImage picture = in_srgb(read_image({"result", result.png}));
  const bool is_scaled = picture.size() != place.size();
  if (is_scaled)
    picture = picture.scaled(place.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
  const QString prompt = text_of(request.prompt.value_or("")).simplified();
  Layer layer{.name = prompt.isEmpty() ? QObject::tr("Result") : prompt.left(40),
              .settings = text_of(json_text(settings_to_json(
                  without_automatic(request, result.automatic.value_or(Texts())))))};
  if (!request.mask) {
    layer.pixels = TiledImage(picture, place.topLeft(), is_scaled ? nullptr : result.png);
    return layer;
  }
  // The result has blended its soft edge with the input already, so that edge is taken whole.
  Mask changed =
      feathered(read_mask_file(*request.mask, {{place.width(), place.height()}, {}}).mask,
                request.mask_blur.value_or(0));
  for (uint8_t& level : changed.levels) level = level > 0 ? 255 : 0;
  const TiledImage mask = tiled_mask(changed, place.topLeft());
  const QRect bounds = mask.bounds();
  layer.pixels = masked_part(
      TiledImage(picture.copy(bounds.translated(-place.topLeft())), bounds.topLeft()), mask);
  return layer;
}

Artwork with_result(Artwork artwork, Layer layer, const QRect& place, bool clears_mask) {
  if (artwork.is_empty()) artwork.name = QObject::tr("Result");
  artwork.frame |= place;
  check_canvas_area(artwork.frame);
  layer.id = Layer::new_id();
  return with_layer_on_top(clears_mask ? artwork.with_mask_cleared() : artwork, std::move(layer));
}

}  // namespace overpaint
