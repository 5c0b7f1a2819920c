#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "frustum/error.hpp"

// Plain structs as their own bytes, for a reader that is the same build as their writer. One
// function can list the parts for both, since the two are called alike.

namespace frustum {

struct ByteWriter {
  std::string& bytes;

  void operator()(const void* from, std::size_t size) const {
    bytes.append(static_cast<const char*>(from), size);
  }
};

struct ByteReader {
  std::string_view& rest;
  std::string source;  ///< The name that an error gives the bytes.

  void Require(std::size_t size) const {
    if (size > rest.size()) throw InputError(source, "is cut short");
  }
  void operator()(void* to, std::size_t size) const {
    Require(size);
    rest.remove_prefix(rest.copy(static_cast<char*>(to), size));
  }
};

}  // namespace frustum
