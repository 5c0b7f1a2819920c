#include "formats/cloud/binary_cloud.hpp"

#include <array>
#include <cstring>

#include <fmt/format.h>
#ifdef FRUSTUM_WITH_LZF
extern "C" {
#include <lzf.h>
}
#endif

#include "formats/cloud/pcl_decoder.hpp"
#include "formats/cloud/point_times.hpp"
#include "frustum/error.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

const PclDecoder& PclFor(const fs::path& path, std::string_view kind) {
  try {
    return LoadExtension<PclDecoder>();
  } catch (const Error& error) {
    throw InputError(path, fmt::format("is {}: {}", kind, error.what()));
  }
}

// A compressed PCD file stores all values of one field, then all of the next. Other files store
// one point after another.
void CopyValues(const CloudHeader& header, std::string_view values, StoredCloud& stored) {
  const bool is_by_field = header.encoding == CloudHeader::Encoding::kCompressed;
  std::vector<std::size_t> offsets{0};
  for (const CloudField& field : header.fields) {
    offsets.push_back(offsets.back() + field.size * field.count);
  }
  const auto for_each_value = [&](std::size_t field, const auto& take) {
    const ValueLoader load = LoaderOf(header.fields[field]);
    const char* first = values.data() + offsets[field] * (is_by_field ? header.points : 1);
    const std::size_t step = is_by_field ? offsets[field + 1] - offsets[field] : offsets.back();
    const auto copy = [&](const auto& loader) {
      for (std::size_t i = 0; i < header.points; ++i) take(i, loader(first + i * step));
    };
    // The usual type is worth a loop with no call in it.
    load == LoadValue<float> ? copy([](const char* at) { return LoadValue<float>(at); })
                             : copy(load);
  };
  for (std::size_t place = 0; place < header.wanted.size(); ++place) {
    for_each_value(header.wanted[place], [&](std::size_t i, double value) {
      SetCloudValue(stored.cloud, i, place, value);
    });
  }
  if (const std::optional<std::size_t> field = FindTimeField(header.fields)) {
    stored.times.resize(header.points);
    for_each_value(*field, [&](std::size_t i, double value) { stored.times[i] = value; });
  }
}

// PCL's writer pads with zeros.
void RefuseMore(const CloudHeader& header, std::string_view rest, const fs::path& path) {
  if (rest.find_first_not_of(std::string_view("\0\r\n", 3)) == std::string_view::npos) return;
  throw InputError(path, fmt::format("has {} bytes more than its header's {} points need",
                                     rest.size(), header.points));
}

std::string Unpack(const CloudHeader& header, std::string_view body, const fs::path& path) {
  const std::size_t needed = header.points * header.PointBytes();
  std::array<std::uint32_t, 2> sizes{};
  std::memcpy(sizes.data(), body.data(), std::min(sizeof sizes, body.size()));
  const auto [packed, unpacked] = sizes;
  if (unpacked != needed || packed == 0 || packed + sizeof sizes > body.size()) {
    throw InputError(path,
                     fmt::format("its body says that {} bytes unpack to {}, but it has {}, and the "
                                 "header needs {}: it is truncated or damaged",
                                 packed, unpacked, body.size(), needed));
  }
  RefuseMore(header, body.substr(sizeof sizes + packed), path);
#ifdef FRUSTUM_WITH_LZF
  const auto unpack = lzf_decompress;
#else
  const auto unpack = PclFor(path, "compressed").unpack_lzf;
#endif
  std::string values(needed, '\0');
  if (unpack(body.data() + sizeof sizes, packed, values.data(), unpacked) != unpacked) {
    throw InputError(path, "its compressed points are damaged");
  }
  return values;
}

}  // namespace

void DecodePcdBody(const CloudHeader& header, std::string_view body, const fs::path& path,
                   StoredCloud& stored) {
  if (header.encoding == CloudHeader::Encoding::kBinary) {
    RefuseMore(header, body.substr(header.points * header.PointBytes()), path);
    CopyValues(header, body, stored);
  } else if (header.points > 0) {
    CopyValues(header, Unpack(header, body, path), stored);
  }
}

void DecodePlyBody(const CloudHeader& header, std::string_view body, const fs::path& path,
                   StoredCloud& stored) {
  const bool has_only_points = header.entries_before + header.entries_after == 0;
  if (has_only_points && body.size() >= (header.points + 1) * header.PointBytes()) {
    throw InputError(path, fmt::format("holds more than its header's {} points", header.points));
  }
  if (header.entries_before == 0 && !header.is_big_endian) {
    CopyValues(header, body, stored);
  } else {
    PclFor(path, "big-endian, or has other elements before its points")
        .decode_ply(header, path, stored.cloud);
  }
}

}  // namespace frustum
