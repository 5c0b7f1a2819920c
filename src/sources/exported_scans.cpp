#include "sources/exported_scans.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

constexpr std::string_view kExportedScansHead = "frustum exported scans, version 1";

}  // namespace

std::filesystem::path ExportedScansPath(const std::filesystem::path& folder) {
  return folder / ".frustum-scans";
}

ExportedScans ReadExportedScans(const std::filesystem::path& folder) {
  const std::filesystem::path path = ExportedScansPath(folder);
  if (std::error_code ignored; !exists(path, ignored)) return {};
  std::string bytes = ReadFile(path, kMaxTextBytes);
  if (bytes.find_first_not_of('\0') == std::string::npos) return {};  // After a power cut.
  const std::string text = NormalizeText(std::move(bytes), path);
  std::vector<std::string_view> lines = SplitAt(text, "\n");
  std::erase_if(lines, [](std::string_view line) { return Trimmed(line).empty(); });
  if (lines.empty() || Trimmed(lines[0]) != kExportedScansHead)
    throw InputError(path, "is damaged, or of a later frustum");
  ExportedScans scans;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::size_t space = line.find(' ');
    scans.emplace(line.substr(space + 1), line.substr(0, space));
  }
  return scans;
}

std::string FormatExportedScans(const ExportedScans& scans) {
  std::string text = fmt::format("{}\n", kExportedScansHead);
  for (const auto& [id, checksum] : scans) {
    if (id.find_first_of("\r\n") == std::string::npos) text += fmt::format("{} {}\n", checksum, id);
  }
  return text;
}

std::string FileNameFor(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter == '/' || letter == '\\'; },
      '_');
  if (name.starts_with('.')) name[0] = '_';
  return name;
}

}  // namespace frustum
