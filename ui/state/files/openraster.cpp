#include "state/files/openraster.h"

#include <QFileInfo>
#include <QXmlStreamReader>
#include <QXmlStreamWriter>

#include "base/errors.h"
#include "layers/compositor.h"
#include "media/picture.h"
#include "state/files/zip_archive.h"
#include "state/text.h"

namespace overpaint {
namespace {

class StackReader {
 public:
  StackReader(const ZipReader& archive, QStringList& notices)
      : archive_(archive),
        notices_(notices),
        xml_(QByteArray::fromStdString(*archive.read("stack.xml"))) {}

  Artwork read() {
    Artwork artwork;
    if (xml_.readNextStartElement() && xml_.name() == u"image")
      artwork.frame = {0, 0, whole_number("w"), whole_number("h")};
    check_canvas_area(artwork.frame);
    // The outermost stack is the picture itself, and not a group in it.
    Layers outer = read_children(0);
    artwork.layers =
        outer.size() == 1 && outer[0].is_group ? std::move(outer[0].children) : std::move(outer);
    if (xml_.hasError())
      archive_.damaged(str("line ", xml_.lineNumber(), " of stack.xml cannot be read (",
                           xml_.errorString().toStdString(), ")"));
    if (artwork.is_empty()) archive_.damaged("stack.xml gives no size");
    artwork.current = artwork.find(current_)   ? current_
                      : artwork.layers.empty() ? Artwork::kMaskId
                                               : artwork.layers.back().id;
    check_layer_limits(artwork.layers);
    return artwork;
  }

 private:
  QString attribute(const char* name) const { return xml_.attributes().value(name).toString(); }

  double number(const char* name, double fallback) const {
    const std::string text = attribute(name).trimmed().toStdString();
    const std::optional<double> value = text.empty() ? fallback : parse_number(text);
    if (!value || std::abs(*value) > kCanvasReach)
      archive_.damaged(str("the attribute ", name, " is \"", text, "\""));
    return *value;
  }
  int whole_number(const char* name) const { return qRound(number(name, 0)); }

  void remark(const QString& notice) {
    if (!notices_.contains(notice)) notices_.append(notice);
  }

  Layers read_children(int depth) {
    if (depth > kDeepestGroup + 1)
      archive_.damaged(str("its groups are nested more than ", kDeepestGroup, " deep"));
    Layers layers;
    while (xml_.readNextStartElement()) {
      if (xml_.name() == u"layer" || xml_.name() == u"stack") {
        layers.push_back(read_layer(depth));
        continue;
      }
      if (xml_.namespaceUri().isEmpty())
        remark(QObject::tr("Its “%1” elements are not layers of pixels, and are left out.")
                   .arg(xml_.name()));
      xml_.skipCurrentElement();
    }
    // The file lists the top layer first.
    std::ranges::reverse(layers);
    return layers;
  }

  Layer read_layer(int depth) {
    if (++count_ > kMostLayers + 1)
      archive_.damaged(str("it has more than ", kMostLayers, " layers"));
    Layer layer{.name = attribute("name"),
                .is_group = xml_.name() == u"stack",
                .opacity = std::clamp(number("opacity", 1), 0.0, 1.0),
                .blend = blend_mode(),
                .is_visible = attribute("visibility") != "hidden",
                .is_locked = attribute("edit-locked") == "true",
                .locks_alpha = attribute("alpha-locked") == "true"};
    if (layer.name.isEmpty()) layer.name = QObject::tr("Layer %1").arg(count_ - 1);
    if (attribute("selected") == "true") current_ = layer.id;
    if (layer.is_group) {
      layer.passes_through = attribute("isolation") == "auto";
      layer.children = read_children(depth + 1);
      return layer;
    }
    const std::string source = attribute("src").toStdString();
    const QPoint corner(whole_number("x"), whole_number("y"));
    if (source.ends_with(".svg")) {
      remark(QObject::tr("The vector layer “%1” is left empty.").arg(layer.name));
    } else {
      layer.pixels = TiledImage::decode({source, archive_.read(source)}, corner);
      check_canvas_area(layer.pixels.rect());
      budget_.spend(layer.pixels.size());
    }
    xml_.skipCurrentElement();
    return layer;
  }

  BlendMode blend_mode() {
    // Some programs have other names for two of the modes.
    static const QHash<QString, BlendMode> others{{"", BlendMode::Normal},
                                                  {"svg:add", BlendMode::Plus},
                                                  {"svg:exclusion", BlendMode::Exclusion}};
    const QString name = attribute("composite-op");
    if (others.contains(name)) return others[name];
    const std::optional<BlendMode> mode = blend_mode_named(name);
    if (!mode) remark(QObject::tr("Layers in the blend mode “%1” are shown as Normal.").arg(name));
    return mode.value_or(BlendMode::Normal);
  }

  const ZipReader& archive_;
  QStringList& notices_;
  QXmlStreamReader xml_;
  PixelBudget budget_;
  int count_ = 0;
  int current_ = 0;
};

/// XML cannot hold control characters.
QString xml_text(const QString& text) { return text_of(printable(text.toStdString())); }

void write_stack(const Layers& layers, const Artwork& artwork, QXmlStreamWriter& xml,
                 ZipWriter& archive) {
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
    xml.writeStartElement(layer->is_group ? "stack" : "layer");
    xml.writeAttribute("name", xml_text(layer->name));
    xml.writeAttribute("opacity", QString::number(layer->opacity));
    xml.writeAttribute("visibility", layer->is_visible ? "visible" : "hidden");
    xml.writeAttribute("composite-op", names_of(layer->blend).openraster);
    for (const auto& [name, is_set] : {std::pair("edit-locked", layer->is_locked),
                                       {"alpha-locked", layer->locks_alpha},
                                       {"selected", layer->id == artwork.current}}) {
      if (is_set) xml.writeAttribute(name, "true");
    }
    if (layer->is_group) {
      xml.writeAttribute("isolation", layer->is_isolated() ? "isolate" : "auto");
      write_stack(layer->children, artwork, xml, archive);
    } else {
      const QRect area = layer->pixels.is_blank() ? QRect(artwork.frame.topLeft(), QSize(1, 1))
                                                  : layer->pixels.bounds();
      xml.writeAttribute(
          "src",
          text_of(archive.add(str("data/layer", layer->id, ".png"),
                              make_blob(encode_png(unpremultiplied(layer->pixels.copy(area)))))));
      xml.writeAttribute("x", QString::number(area.x() - artwork.frame.x()));
      xml.writeAttribute("y", QString::number(area.y() - artwork.frame.y()));
    }
    xml.writeEndElement();
  }
}

}  // namespace

Artwork read_openraster(const fs::path& path, QStringList& notices) {
  const ZipReader archive(path, "OpenRaster file", "is not an OpenRaster file");
  Artwork artwork = StackReader(archive, notices).read();
  artwork.name = QFileInfo(path).fileName();
  return artwork;
}

void write_openraster(const fs::path& path, const Artwork& artwork) {
  constexpr int kThumbnail = 256;
  ZipWriter archive(path);
  archive.add("mimetype", make_blob("image/openraster"));
  QByteArray text;
  QXmlStreamWriter xml(&text);
  xml.setAutoFormatting(true);
  xml.writeStartDocument();
  xml.writeStartElement("image");
  xml.writeAttribute("version", "0.0.5");
  xml.writeAttribute("w", QString::number(artwork.frame.width()));
  xml.writeAttribute("h", QString::number(artwork.frame.height()));
  xml.writeStartElement("stack");
  write_stack(artwork.layers, artwork, xml, archive);
  xml.writeEndDocument();
  archive.add("stack.xml", make_blob(text.toStdString()));
  archive.add("mergedimage.png", png_of(artwork.picture()));
  archive.add("Thumbnails/thumbnail.png",
              png_of(reduced_composite(artwork.layers, artwork.frame, kThumbnail)));
  archive.commit();
}

}  // namespace overpaint
