#include "state/files/layers_json.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "layers/masks.h"
#include "media/picture.h"
#include "state/text.h"

namespace overpaint {
namespace {

constexpr QSize kTileSize(TiledImage::kTileSide, TiledImage::kTileSide);

Json json_of_area(const QRect& area) { return {area.x(), area.y(), area.width(), area.height()}; }

int read_coordinate(const Config& number) {
  return number.integer({}, -2 * kCanvasReach, 2 * kCanvasReach);
}

QRect read_area(const Config& json) {
  const std::vector<Config> numbers = json.items();
  if (numbers.size() != 4) json.reject("must be four numbers");
  const QRect area(read_coordinate(numbers[0]), read_coordinate(numbers[1]), numbers[2].integer(),
                   numbers[3].integer());
  check_canvas_area(area);
  return area;
}

Json json_of_layer(const Layer& layer, int current, const StorePart& store) {
  Json json = {{"name", layer.name.toStdString()},
               {"opacity", layer.opacity},
               {"blend", names_of(layer.blend).openraster},
               {"visible", layer.is_visible},
               {"locked", layer.is_locked},
               {"alpha_locked", layer.locks_alpha}};
  if (layer.id == current) json["current"] = true;
  if (!layer.settings.isEmpty())
    json["settings"] = parse_json(layer.settings.toStdString(), "a layer's settings");
  const TiledImage& pixels = layer.pixels;
  if (layer.is_group) {
    json["passes_through"] = layer.passes_through;
    json["layers"] = Json::array();
    for (const Layer& child : layer.children)
      json["layers"].push_back(json_of_layer(child, current, store));
  } else if (const Blob& file = pixels.file()) {
    json["picture"] = {{"x", pixels.rect().x()},
                       {"y", pixels.rect().y()},
                       {"file", store(sha256_text(*file), [&] { return file; })}};
  } else {
    json["tiles"] = Json::array();
    for (const QPoint corner : pixels.corners()) {
      const auto encode = [&] {
        return pixels.is_mask() ? mask_png(pixels, {corner, kTileSize})
                                : png_of(pixels.tile(corner));
      };
      json["tiles"].push_back({{"x", corner.x()},
                               {"y", corner.y()},
                               {"file", store(pixels.find(corner)->hash(), encode)}});
    }
  }
  return json;
}

class LayerReader {
 public:
  explicit LayerReader(const ReadPart& read) : read_(read) {}

  Layers read_stack(const Config& list) {
    Layers layers;
    for (const Config& json : list.items()) read_into(layers.emplace_back(), json);
    return layers;
  }

  void read_into(Layer& layer, const Config& json) {
    if (++count_ > kMostLayers + 1)
      json.reject(str("is beyond the limit of ", kMostLayers, " layers"));
    layer.name = text_of(json["name"].text(""));
    layer.opacity = std::clamp(json["opacity"].number(1), 0.0, 1.0);
    const std::optional<BlendMode> blend = blend_mode_named(text_of(json["blend"].text()));
    if (!blend) json["blend"].reject("is not a known blend mode");
    layer.blend = *blend;
    layer.is_visible = json["visible"].flag(true);
    layer.is_locked = json["locked"].flag(false);
    layer.locks_alpha = json["alpha_locked"].flag(false);
    if (json["settings"].is_object()) layer.settings = text_of(json["settings"].spelling());
    if (json["current"].flag(false)) current = layer.id;
    if (layer.id != Artwork::kMaskId && json["layers"].is_set()) {
      layer.is_group = true;
      layer.passes_through = json["passes_through"].flag(false);
      layer.children = read_stack(json["layers"]);
    } else if (const Config picture = json["picture"];
               layer.id != Artwork::kMaskId && picture.is_set()) {
      layer.pixels = TiledImage::decode(file_of(picture), corner_of(picture));
      budget_.spend(layer.pixels.size());
    } else {
      for (const Config& tile : json["tiles"].items()) read_tile(tile, layer.pixels);
    }
  }

  int current = Artwork::kMaskId;

 private:
  static QPoint corner_of(const Config& json) {
    return {read_coordinate(json["x"]), read_coordinate(json["y"])};
  }
  PictureFile file_of(const Config& json) const {
    return {json["file"].text(), read_(json["file"].text())};
  }

  void read_tile(const Config& json, TiledImage& pixels) {
    budget_.spend(kTileSize);
    const QPoint corner = corner_of(json);
    QImage tile = read_image(file_of(json));
    if (tile.size() != kTileSize || (corner.x() | corner.y()) % TiledImage::kTileSide != 0)
      json.reject("is not a tile of the canvas");
    tile.convertTo(pixels.is_mask() ? QImage::Format_Grayscale8
                                    : QImage::Format_ARGB32_Premultiplied);
    if (pixels.is_mask()) tile.reinterpretAsFormat(QImage::Format_Alpha8);
    pixels.set_tile(corner, tile);
  }

  const ReadPart& read_;
  int count_ = 0;
  PixelBudget budget_;
};

}  // namespace

Json canvas_to_json(const Artwork& artwork, const StorePart& store) {
  Json canvas = {{"frame", json_of_area(artwork.frame)},
                 {"layers", Json::array()},
                 {"mask", json_of_layer(artwork.mask, artwork.current, store)}};
  if (artwork.box) canvas["box"] = json_of_area(*artwork.box);
  for (const Layer& layer : artwork.layers)
    canvas["layers"].push_back(json_of_layer(layer, artwork.current, store));
  return canvas;
}

Artwork canvas_from_json(const Config& canvas, const ReadPart& read) {
  Artwork artwork{.name = {}, .frame = read_area(canvas["frame"])};
  if (canvas["box"].is_set()) artwork.box = read_area(canvas["box"]);
  LayerReader reader(read);
  artwork.layers = reader.read_stack(canvas["layers"]);
  reader.read_into(artwork.mask, canvas["mask"]);
  artwork.current = reader.current;
  check_layer_limits(artwork.layers);
  return artwork;
}

}  // namespace overpaint
