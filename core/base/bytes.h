// Helpers for writing binary files.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace overpaint {

static_assert(std::endian::native == std::endian::little);

/// The lowest `Bytes` bytes of a number.
template <size_t Bytes>
std::string little_endian(uint64_t number) {
  return {reinterpret_cast<const char*>(&number), Bytes};
}

/// Returns the CRC-32 of `bytes`. To continue a checksum, pass the previous result as `so_far`.
uint32_t crc32_of(std::string_view bytes, uint32_t so_far = 0);

}  // namespace overpaint
