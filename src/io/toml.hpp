#pragma once

#include <filesystem>
#include <string_view>

// toml++ 3.4 asserts on a table's header with no name, just before it would report that.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include "frustum/error.hpp"

namespace frustum {

/// Parses text that came from `origin`. Whoever includes this links toml++.
inline toml::table ParseToml(std::string_view text, const std::filesystem::path& origin) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(origin, error.source().begin.line, error.description());
  }
}

}  // namespace frustum
