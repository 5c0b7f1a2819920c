#pragma once

#include <cstdint>
#include <string_view>

#include <crc32c/crc32c.h>

namespace frustum {

/// The CRC-32C of `bytes`, after those whose checksum is `so_far`.
inline std::uint32_t Checksum(std::string_view bytes, std::uint32_t so_far = 0) {
  return crc32c::Extend(so_far, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

}  // namespace frustum
