#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "io/extensions.hpp"

// Zip archives, through libzip. This header is free of it.

namespace frustum {

struct ZipEntry {
  std::string name;
  /// Gives the content. It is called once, when its turn comes, so an archive may exceed the
  /// memory.
  std::function<std::string()> make;
};

struct ZipArchives {
  static constexpr Extension kExtension{"zip", "libzip", "FRUSTUM_WITH_ZIP"};

  /// Stores the entries as they are and with no time, so that the same entries give the same bytes.
  void (*write)(const std::filesystem::path& path, std::span<const ZipEntry> entries);
  /// The entries whose names match a shell pattern, by name. Refuses more than `max_bytes` in all.
  std::map<std::string, std::string> (*read)(const std::filesystem::path& path,
                                             const std::string& pattern, std::size_t max_bytes);
};

}  // namespace frustum
