#include "state/files/psd.h"

#include <QDataStream>
#include <QIODevice>

#include "base/errors.h"

namespace overpaint {
namespace {

constexpr int kLongestPsdSide = 30'000;
/// The channels' ids, in the order of the bytes of an RGBA pixel.
constexpr std::array<qint16, 4> kPsdChannels{0, 1, 2, -1};

/// A PSD's numbers are big-endian, as QDataStream's are.
struct PsdBytes {
  PsdBytes() = default;
  PsdBytes(const PsdBytes&) = delete;

  void raw(QByteArrayView part) { out.writeRawData(part.data(), static_cast<int>(part.size())); }
  void pad_to(int multiple) { raw(QByteArray(-bytes.size() & (multiple - 1), '\0')); }
  /// Writes a length, and then the part.
  void section(const QByteArray& part) {
    if (part.size() > std::numeric_limits<qint32>::max())
      throw InputError("The layers take more than a PSD's 2 GB: export OpenRaster.");
    out << static_cast<quint32>(part.size());
    raw(part);
  }

  QByteArray bytes;
  QDataStream out{&bytes, QIODevice::WriteOnly};
};

/// Apple's PackBits, of every fourth byte from `values` on.
void pack_row(const uchar* values, int count, QByteArray& packed) {
  constexpr int kLongest = 128;
  const auto value = [&](int64_t at) { return static_cast<char>(values[4 * at]); };
  const auto starts_run = [&](int at) {
    return at + 2 < count && value(at) == value(at + 1) && value(at) == value(at + 2);
  };
  for (int at = 0, length = 1; at < count; at += std::exchange(length, 1)) {
    const bool is_run = starts_run(at);
    while (length < kLongest && at + length < count &&
           (is_run ? value(at + length) == value(at) : !starts_run(at + length)))
      ++length;
    packed.append(static_cast<char>(is_run ? 1 - length : length - 1));
    for (int index = 0; index < (is_run ? 1 : length); ++index) packed.append(value(at + index));
  }
}

/// Some of an RGBA image's channels: the code for PackBits, every row's length, and then the rows.
QByteArray packed_channels(const QImage& image, int first, int count) {
  PsdBytes head;
  head.out << quint16{!image.isNull()};
  QByteArray rows;
  for (int channel = first; channel < first + count; ++channel) {
    for (int row = 0; row < image.height(); ++row) {
      const qsizetype start = rows.size();
      pack_row(image.constScanLine(row) + channel, image.width(), rows);
      head.out << static_cast<quint16>(rows.size() - start);
    }
  }
  return head.bytes + rows;
}

void check_psd_size(QSize size) {
  if (std::max(size.width(), size.height()) > kLongestPsdSide)
    throw InputError("A PSD may be at most ", kLongestPsdSide,
                     " pixels a side: export OpenRaster.");
}

class PsdLayers {
 public:
  explicit PsdLayers(const Artwork& artwork) : origin_(artwork.frame.topLeft()) {
    add_stack(artwork.layers);
  }

  QByteArray section() const {
    PsdBytes info;
    // A negative count says that the composite's fourth channel is its transparency.
    info.out << static_cast<qint16>(-count_);
    info.raw(records_.bytes);
    info.raw(channels_);
    info.pad_to(4);
    PsdBytes whole;
    whole.section(count_ == 0 ? QByteArray() : info.bytes);
    whole.section({});  // There is no global mask.
    return whole.bytes;
  }

  QStringList notices;

 private:
  /// The values of the block "lsct". A group is listed as its end, its layers, and then its own
  /// record.
  enum class Divider : uint8_t { None = 0, Group = 1, GroupEnd = 3 };

  void add_stack(const Layers& layers) {
    for (const Layer& layer : layers) {
      if (layer.is_group) {
        add_record({.name = "</Layer group>"}, Divider::GroupEnd);
        add_stack(layer.children);
      }
      add_record(layer, layer.is_group ? Divider::Group : Divider::None);
    }
  }

  void add_record(const Layer& layer, Divider divider) {
    ++count_;
    const QRect bounds = layer.pixels.bounds();
    check_psd_size(bounds.size());
    const QRect area = bounds.isEmpty() ? QRect() : bounds.translated(-origin_);
    const QImage pixels =
        unpremultiplied(layer.pixels.copy(bounds)).convertToFormat(QImage::Format_RGBA8888);
    records_.out << area.y() << area.x() << area.y() + area.height() << area.x() + area.width()
                 << quint16{4};
    for (const int channel : {3, 0, 1, 2}) {
      const QByteArray packed = packed_channels(pixels, channel, 1);
      records_.out << kPsdChannels.at(channel) << static_cast<quint32>(packed.size());
      channels_ += packed;
    }
    const QByteArray mode = "8BIM" + mode_of(layer);
    records_.raw(mode);
    const int flags = (layer.locks_alpha ? 1 : 0) | (layer.is_visible ? 0 : 2) | 8 |
                      (divider == Divider::None ? 0 : 16);
    records_.out << static_cast<quint8>(qRound(255 * layer.opacity)) << quint8{0}
                 << static_cast<quint8>(flags) << quint8{0};
    records_.section(extra_data(layer, divider, mode));
  }

  QByteArray mode_of(const Layer& layer) {
    if (layer.is_group && !layer.is_isolated()) return "pass";
    if (names_of(layer.blend).psd) return names_of(layer.blend).psd;
    notices.append(QObject::tr("A PSD has no blend mode “%1”, so “%2” is saved as Normal.")
                       .arg(QObject::tr(names_of(layer.blend).title), layer.name));
    return "norm";
  }

  static QByteArray extra_data(const Layer& layer, Divider divider, const QByteArray& mode) {
    PsdBytes extra;
    extra.out << quint32{0} << quint32{0};  // There is no mask, and there are no blending ranges.
    const QByteArray old_name = layer.name.toLatin1().left(255);
    extra.out << static_cast<quint8>(old_name.size());
    extra.raw(old_name);
    extra.pad_to(4);
    const auto add_block = [&](const char* key, const auto& fill) {
      PsdBytes block;
      fill(block);
      block.pad_to(4);
      extra.raw(QByteArray("8BIM") + key);
      extra.section(block.bytes);
    };
    add_block("luni", [&](PsdBytes& block) {
      block.out << static_cast<quint32>(layer.name.size());
      for (const QChar unit : layer.name) block.out << unit;
    });
    add_block("lspf", [&](PsdBytes& block) {
      block.out << ((layer.is_locked ? 1U << 31 : 0U) | (layer.locks_alpha ? 1U : 0U));
    });
    if (divider == Divider::None) return extra.bytes;
    add_block("lsct", [&](PsdBytes& block) {
      block.out << static_cast<quint32>(divider);
      block.raw(mode);
    });
    return extra.bytes;
  }

  QPoint origin_;
  int count_ = 0;
  PsdBytes records_;
  QByteArray channels_;
};

/// Photoshop stores a transparent composite's colours as they look over white.
QImage psd_composite(const Artwork& artwork) {
  QImage picture = artwork.picture().convertToFormat(QImage::Format_RGBA8888_Premultiplied);
  uchar* values = picture.bits();
  for (int64_t at = 0; at < picture.sizeInBytes(); at += 4) {
    for (int channel = 0; channel < 3; ++channel) values[at + channel] += 255 - values[at + 3];
  }
  return picture;
}

}  // namespace

QStringList write_psd(const fs::path& path, const Artwork& artwork) {
  constexpr quint16 kVersion = 1;
  constexpr quint16 kBits = 8;
  constexpr quint16 kRgbMode = 3;
  check_psd_size(artwork.frame.size());
  PsdBytes file;
  file.raw("8BPS");
  file.out << kVersion << quint16{0} << quint32{0} << quint16{4} << artwork.frame.height()
           << artwork.frame.width() << kBits << kRgbMode;
  file.out << quint32{0} << quint32{0};  // There is no palette, and there are no resources.
  const PsdLayers layers(artwork);
  file.section(layers.section());
  file.bytes += packed_channels(psd_composite(artwork), 0, 4);
  write_file(path, std::string_view(file.bytes.data(), file.bytes.size()));
  return layers.notices;
}

}  // namespace overpaint
