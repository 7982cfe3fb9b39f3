// Compiled once for each instruction set. Nothing here may have external linkage but the table:
// of an inline function's copies the linker keeps one, and it might be the AVX-512 one.
#include "backend/cpu/simd/routines.h"

#include "backend/cpu/simd/attention.h"
#include "backend/cpu/simd/convolution.h"
#include "backend/cpu/simd/norms.h"
#include "backend/cpu/simd/winograd.h"

namespace overpaint::cpu {
namespace {

template <class T>
constexpr Routines kRoutines{
    .panel_width = kPanelWidth,
    .lanes = kLanes,
    .floating = {convolve<T, T>, kIsBf16<T> ? nullptr : winograd<float, float>},
    .integer = {convolve<T, Int16>, winograd<T, Int16>},
    .quantize = quantize_rows<T>,
    .pack_integers = pack_integers,
    .weigh_columns = weigh_columns,
    .pack_keys = pack_keys<T>,
    .attend = attend<T>,
    .moments = moments<T>,
    .scale_and_shift = scale_and_shift<T>,
    .layer_norm = layer_norm<T>};

}  // namespace

const RoutineTables OVERPAINT_ROUTINES{kRoutines<float>, kRoutines<Bf16>};

}  // namespace overpaint::cpu
