#include "base/bytes.h"

#include <zlib.h>

namespace overpaint {

uint32_t crc32_of(std::string_view bytes, uint32_t so_far) {
  return bytes.empty()
             ? so_far
             : crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace overpaint
