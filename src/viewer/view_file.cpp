#include "viewer/view_file.hpp"

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/settings.hpp"
#include "io/toml.hpp"

namespace frustum::viewer {
namespace {

namespace fs = std::filesystem;

constexpr int kViewFileVersion = 1;

std::string TextOf(const toml::node& node, const fs::path& path) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* truth = node.as_boolean()) return fmt::to_string(truth->get());
  if (const auto* whole = node.as_integer()) return fmt::to_string(whole->get());
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  throw InputError(path, node.source().begin.line,
                   "a value must be a string, a number, true or false, or a list of those");
}

std::vector<std::string> ValuesOf(const toml::node& node, const fs::path& path) {
  if (!node.is_array()) return {TextOf(node, path)};
  std::vector<std::string> values;
  for (const toml::node& item : *node.as_array()) values.push_back(TextOf(item, path));
  if (values.empty()) throw InputError(path, node.source().begin.line, "the list is empty");
  return values;
}

}  // namespace

bool IsViewFileName(const fs::path& path) { return LowerExtension(path) == ".frustum"; }

ViewFile ReadViewFile(const fs::path& path) {
  const toml::table table = ParseToml(ReadSettingsText(path), path);
  const std::int64_t version = table["version"].value_exact<std::int64_t>().value_or(0);
  if (version > kViewFileVersion) {
    throw InputError(path, fmt::format("has version {}, which needs a later frustum", version));
  }
  if (version < 1) {
    throw InputError(path, fmt::format("needs the line: version = {}", kViewFileVersion));
  }

  ViewFile file;
  const fs::path folder = path.parent_path();
  for (const auto& [key, node] : table) {
    if (key == "data") {
      for (const std::string& value : ValuesOf(node, path)) file.data.push_back(folder / value);
    } else if (key != "version") {
      file.settings.emplace_back(std::string(key), ValuesOf(node, path), node.source().begin.line);
    }
  }
  if (file.data.empty()) file.data.push_back(folder.empty() ? "." : folder);
  return file;
}

}  // namespace frustum::viewer
