#pragma once

#include <cstdlib>
#include <string>

namespace frustum {

/// The value of an environment variable; empty if it is not set.
inline std::string Environment(const char* name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): variables are set only before any thread runs.
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace frustum
