// "Compositing and Blending Level 1" of the W3C, on sRGB values.
#pragma once

#include <QImage>
#include <QString>
#include <array>
#include <optional>
#include <span>

namespace overpaint {

/// The W3C's blend modes, and the compositing operators that OpenRaster has beside them.
enum class BlendMode : uint8_t {
  Normal,
  Multiply,
  Screen,
  Overlay,
  Darken,
  Lighten,
  ColourDodge,
  ColourBurn,
  HardLight,
  SoftLight,
  Difference,
  Exclusion,
  Hue,
  Saturation,
  Colour,
  Luminosity,
  Plus,
  SourceAtop,
  DestinationIn,
  DestinationOut,
  DestinationAtop
};

struct BlendModeNames {
  const char* title;
  /// The name in OpenRaster and in projects.
  const char* openraster;
  /// Null if a PSD has no such mode.
  const char* psd;
};

/// The names of each mode, in the order of the enumeration.
std::span<const BlendModeNames> blend_modes();
inline const BlendModeNames& names_of(BlendMode mode) {
  return blend_modes()[static_cast<size_t>(mode)];
}
std::optional<BlendMode> blend_mode_named(const QString& openraster);

/// True for the modes in which a layer's transparent part erases what is under it.
inline bool erases_outside(BlendMode mode) {
  return mode == BlendMode::DestinationIn || mode == BlendMode::DestinationAtop;
}

/// Premultiplied blue, green, red and alpha, from 0 to 1.
using Rgba = float __attribute__((vector_size(16)));

void widen_row(const QRgb* pixels, std::span<Rgba> row);
void narrow_row(std::span<const Rgba> row, QRgb* pixels);
/// Converts to ARGB32. Qt's conversion is up to a level off.
QImage unpremultiplied(const QImage& image);
void blend_row(BlendMode mode, float opacity, const Rgba* source, std::span<Rgba> backdrop);

}  // namespace overpaint
