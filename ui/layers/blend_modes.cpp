#include "layers/blend_modes.h"

#include <emmintrin.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace overpaint {
namespace {

constexpr Rgba kZeros{};
constexpr Rgba kOnes{1, 1, 1, 1};

/// The W3C rounds these weights of BT.601 to two digits, and Krita does not.
float luminosity(Rgba colour) {
  return 0.114F * colour[0] + 0.587F * colour[1] + 0.299F * colour[2];
}
float least_of(Rgba colour) { return std::min({colour[0], colour[1], colour[2]}); }
float most_of(Rgba colour) { return std::max({colour[0], colour[1], colour[2]}); }

Rgba with_luminosity_of(Rgba colour, Rgba other) {
  const float wanted = luminosity(other);
  colour += wanted - luminosity(colour);
  const float least = least_of(colour);
  const float most = most_of(colour);
  if (least < 0) colour = wanted + (colour - wanted) * (wanted / (wanted - least));
  if (most > 1)
    colour = wanted + (colour - wanted) * ((1 - wanted) / std::max(most - wanted, 1e-6F));
  return colour;
}

Rgba with_saturation_of(Rgba colour, Rgba other) {
  const float range = most_of(colour) - least_of(colour);
  return range > 1e-5F ? (colour - least_of(colour)) * ((most_of(other) - least_of(other)) / range)
                       : kZeros;
}

Rgba screen(Rgba under, Rgba over) { return under + over - under * over; }

Rgba hard_light(Rgba under, Rgba over) {
  return over <= 0.5F ? under * 2 * over : screen(under, 2 * over - 1);
}

Rgba soft_light(Rgba under, Rgba over) {
  const Rgba lifted =
      under <= 0.25F ? ((16 * under - 12) * under + 4) * under : Rgba(_mm_sqrt_ps(under));
  return under + (2 * over - 1) * (over <= 0.5F ? under * (1 - under) : lifted - under);
}

/// The quotient, at most 1. It is 0 where the dividend is, whatever the divisor.
Rgba clipped_ratio(Rgba dividend, Rgba divisor) {
  return dividend < 1e-6F ? kZeros : dividend >= divisor ? kOnes : dividend / divisor;
}

Rgba to_levels(Rgba colour) { return _mm_cvtepi32_ps(_mm_cvtps_epi32(colour * 255)) * (1.F / 255); }

/// Some modes magnify the least difference, so a layer is blended with the very colours that it is
/// exported with. The addend makes a tie round upwards, whatever the opacity has done to it.
Rgba straight(Rgba colour) { return to_levels(colour / colour[3] + 2e-6F); }

/// The colours are not premultiplied.
[[gnu::always_inline]] inline Rgba mixed_colour(BlendMode mode, Rgba under, Rgba over) {
  using enum BlendMode;
  switch (mode) {
    case Multiply: return under * over;
    case Screen: return screen(under, over);
    case Overlay: return hard_light(over, under);
    case Darken: return _mm_min_ps(under, over);
    case Lighten: return _mm_max_ps(under, over);
    case ColourDodge: return clipped_ratio(under, 1 - over);
    case ColourBurn: return 1 - clipped_ratio(1 - under, over);
    case HardLight: return hard_light(under, over);
    case SoftLight: return soft_light(under, over);
    case Difference: return _mm_max_ps(under - over, over - under);
    case Exclusion: return under + over - 2 * to_levels(under * over);
    // Krita and Photoshop add the colours, where the W3C adds them with their alphas.
    case Plus: return _mm_min_ps(under + over, kOnes);
    case Hue: return with_luminosity_of(with_saturation_of(over, under), under);
    case Saturation: return with_luminosity_of(with_saturation_of(under, over), under);
    case Colour: return with_luminosity_of(over, under);
    case Luminosity: return with_luminosity_of(under, over);
    default: return over;
  }
}

[[gnu::always_inline]] inline Rgba blended(BlendMode mode, Rgba under, Rgba over) {
  using enum BlendMode;
  switch (mode) {
    case SourceAtop: return over * under[3] + under * (1 - over[3]);
    case DestinationIn: return under * over[3];
    case DestinationOut: return under * (1 - over[3]);
    case DestinationAtop: return over * (1 - under[3]) + under * over[3];
    default: break;
  }
  if (over[3] == 0 || under[3] == 0) return under + over;
  Rgba colour = mixed_colour(mode, straight(under), straight(over));
  colour = __builtin_shufflevector(colour, kOnes, 0, 1, 2, 7);
  return over * (1 - under[3]) + under * (1 - over[3]) + colour * (over[3] * under[3]);
}

/// Each mode has a loop of its own, so that no pixel has to choose among them.
template <BlendMode Mode>
void blend_row_in(float opacity, const Rgba* source, std::span<Rgba> backdrop) {
  for (Rgba& under : backdrop) {
    const Rgba over = *source++ * opacity;
    under = Mode == BlendMode::Normal ? over + under * (1 - over[3]) : blended(Mode, under, over);
  }
}

}  // namespace

std::span<const BlendModeNames> blend_modes() {
  static constexpr auto kNames = std::to_array<BlendModeNames>({
      {QT_TRANSLATE_NOOP("QObject", "Normal"), "svg:src-over", "norm"},
      {QT_TRANSLATE_NOOP("QObject", "Multiply"), "svg:multiply", "mul "},
      {QT_TRANSLATE_NOOP("QObject", "Screen"), "svg:screen", "scrn"},
      {QT_TRANSLATE_NOOP("QObject", "Overlay"), "svg:overlay", "over"},
      {QT_TRANSLATE_NOOP("QObject", "Darken"), "svg:darken", "dark"},
      {QT_TRANSLATE_NOOP("QObject", "Lighten"), "svg:lighten", "lite"},
      {QT_TRANSLATE_NOOP("QObject", "Colour dodge"), "svg:color-dodge", "div "},
      {QT_TRANSLATE_NOOP("QObject", "Colour burn"), "svg:color-burn", "idiv"},
      {QT_TRANSLATE_NOOP("QObject", "Hard light"), "svg:hard-light", "hLit"},
      {QT_TRANSLATE_NOOP("QObject", "Soft light"), "svg:soft-light", "sLit"},
      {QT_TRANSLATE_NOOP("QObject", "Difference"), "svg:difference", "diff"},
      {QT_TRANSLATE_NOOP("QObject", "Exclusion"), "krita:exclusion", "smud"},
      {QT_TRANSLATE_NOOP("QObject", "Hue"), "svg:hue", "hue "},
      {QT_TRANSLATE_NOOP("QObject", "Saturation"), "svg:saturation", "sat "},
      {QT_TRANSLATE_NOOP("QObject", "Colour"), "svg:color", "colr"},
      {QT_TRANSLATE_NOOP("QObject", "Luminosity"), "svg:luminosity", "lum "},
      {QT_TRANSLATE_NOOP("QObject", "Add"), "svg:plus", "lddg"},
      {QT_TRANSLATE_NOOP("QObject", "Inherit alpha"), "svg:src-atop", nullptr},
      {QT_TRANSLATE_NOOP("QObject", "Destination in"), "svg:dst-in", nullptr},
      {QT_TRANSLATE_NOOP("QObject", "Erase"), "svg:dst-out", nullptr},
      {QT_TRANSLATE_NOOP("QObject", "Destination atop"), "svg:dst-atop", nullptr},
  });
  return kNames;
}

std::optional<BlendMode> blend_mode_named(const QString& openraster) {
  const std::span<const BlendModeNames> all = blend_modes();
  const auto found = std::ranges::find_if(
      all, [&](const BlendModeNames& names) { return openraster == names.openraster; });
  return found == all.end() ? std::nullopt
                            : std::optional(static_cast<BlendMode>(found - all.begin()));
}

void widen_row(const QRgb* pixels, std::span<Rgba> row) {
  const __m128i zeros = _mm_setzero_si128();
  for (Rgba& colour : row) {
    const __m128i bytes = _mm_cvtsi32_si128(static_cast<int>(*pixels++));
    colour =
        _mm_cvtepi32_ps(_mm_unpacklo_epi16(_mm_unpacklo_epi8(bytes, zeros), zeros)) * (1.F / 255);
  }
}

void narrow_row(std::span<const Rgba> row, QRgb* pixels) {
  for (const Rgba& colour : row) {
    // A premultiplied colour must not exceed its alpha, even by a rounding error.
    const __m128i levels = _mm_cvtps_epi32(_mm_min_ps(colour, kOnes * colour[3]) * 255);
    const __m128i words = _mm_packs_epi32(levels, levels);
    *pixels++ = _mm_cvtsi128_si32(_mm_packus_epi16(words, words));
  }
}

QImage unpremultiplied(const QImage& image) {
  QImage result(image.size(), QImage::Format_ARGB32);
  if (result.isNull() && !image.isNull()) throw std::bad_alloc();
  const auto* pixels = reinterpret_cast<const QRgb*>(image.constBits());
  std::transform(
      pixels, pixels + image.sizeInBytes() / 4, reinterpret_cast<QRgb*>(result.bits()),
      [](QRgb pixel) {
        const int alpha = qAlpha(pixel);
        if (alpha == 0 || alpha == 255) return pixel;
        const auto level = [alpha](int value) { return (2 * 255 * value + alpha) / (2 * alpha); };
        return qRgba(level(qRed(pixel)), level(qGreen(pixel)), level(qBlue(pixel)), alpha);
      });
  return result;
}

void blend_row(BlendMode mode, float opacity, const Rgba* source, std::span<Rgba> backdrop) {
  static constexpr auto kLoops = []<size_t... Mode>(std::index_sequence<Mode...>) {
    return std::array{&blend_row_in<static_cast<BlendMode>(Mode)>...};
  }(std::make_index_sequence<static_cast<size_t>(BlendMode::DestinationAtop) + 1>());
  kLoops.at(static_cast<size_t>(mode))(opacity, source, backdrop);
}

}  // namespace overpaint
