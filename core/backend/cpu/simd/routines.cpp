// Compiled once for each instruction set. Only the table may have external linkage: the linker
// keeps one copy of an inline function, and might keep the AVX-512 copy.
#include "backend/cpu/simd/routines.h"

#include "backend/cpu/simd/attention.h"
#include "backend/cpu/simd/convolution.h"
#include "backend/cpu/simd/integer_attention.h"
#include "backend/cpu/simd/integer_packing.h"
#include "backend/cpu/simd/norms.h"
#include "backend/cpu/simd/unpacking.h"
#include "backend/cpu/simd/winograd.h"

namespace overpaint::cpu {
namespace {

template <class T>
constexpr Routines kRoutines{
    .panel_width = kPanelWidth,
    .lanes = kLanes,
    .floating = {convolve<T, T>, kIsBf16<T> ? nullptr : winograd<float, float>, unpack_panel<T, T>},
    .integer = {convolve<T, Int16>, winograd<T, Int16>, unpack_panel<T, Int16>},
    .quantize = quantize_rows<T>,
    .pack_integers = pack_integers,
    .measure_columns = measure_columns,
    .decode_row = decode_row<T>,
    .integer_scale = integer_scale,
    .attention = {pack_keys<T>, attend<T, VectorProducts<T>>},
    .integer_attention = {pack_integer_keys, attend_in_integers},
    .moments = moments<T>,
    .scale_and_shift = scale_and_shift<T>,
    .layer_norm = layer_norm<T>,
    .rms_norm = rms_norm<T>,
    .qk_norm = qk_norm<T>,
    .gate = gate_rows<T>};

}  // namespace

const RoutineTables OVERPAINT_ROUTINES{kRoutines<float>, kRoutines<Bf16>};

}  // namespace overpaint::cpu
