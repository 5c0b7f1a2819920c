#include <functional>

#include <fmt/format.h>
#include <pcl/io/lzf.h>
#include <pcl/io/ply/ply_parser.h>

#include "formats/cloud/pcl_decoder.hpp"
#include "frustum/error.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;
using pcl::io::ply::ply_parser;

// Has the parser store the wanted properties that are of type Value.
template <typename Value>
void Listen(ply_parser::scalar_property_definition_callbacks_type& callbacks,
            const CloudHeader& header, Scan& cloud) {
  callbacks.get<Value>() = [&](const std::string& element, const std::string& name) {
    std::function<void(Value)> store;
    for (std::size_t place = 0; place < header.wanted.size(); ++place) {
      if (element != "vertex" || name != header.fields[header.wanted[place]].name) continue;
      store = [&cloud, place, index = std::size_t{0}](Value value) mutable {
        if (index < cloud.points.size()) SetCloudValue(cloud, index++, place, value);
      };
    }
    return store;
  };
}

template <typename... Values>
void ListenToAll(ply_parser& parser, const CloudHeader& header, Scan& cloud) {
  ply_parser::scalar_property_definition_callbacks_type callbacks;
  (Listen<Values>(callbacks, header, cloud), ...);
  parser.scalar_property_definition_callbacks(callbacks);
}

void DecodeBinaryPly(const CloudHeader& header, const fs::path& path, Scan& cloud) {
  ply_parser parser;
  std::string problem = "it cannot be read";
  parser.error_callback([&](std::size_t /*line*/, const std::string& text) { problem = text; });
  parser.element_definition_callback([](const std::string& /*name*/, std::size_t /*count*/) {
    return ply_parser::element_callbacks_type();
  });
  ListenToAll<std::int8_t, std::int16_t, std::int32_t, std::uint8_t, std::uint16_t, std::uint32_t,
              float, double>(parser, header, cloud);
  if (!parser.parse(path.string())) {
    throw InputError(path, fmt::format("is truncated or damaged: {:.200}", problem));
  }
}

}  // namespace

const void* FrustumExtension() {
  static constexpr PclDecoder kDecoder{pcl::lzfDecompress, DecodeBinaryPly};
  return &kDecoder;
}

}  // namespace frustum
