#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

// A view file is TOML that says what to show. Its keys are `version`, `data` and the names of the
// plugin's flags, which is why their values are left as text here.

namespace frustum::viewer {

struct ViewSetting {
  std::string key;
  std::vector<std::string> values;  ///< Several for a list.
  std::size_t line = 0;
};

struct ViewFile {
  std::vector<std::filesystem::path> data;  ///< By default the file's own folder.
  std::vector<ViewSetting> settings;
};

/// Whether the name ends in `.frustum`.
bool IsViewFileName(const std::filesystem::path& path);

ViewFile ReadViewFile(const std::filesystem::path& path);

}  // namespace frustum::viewer
