#include "results/export_folder.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExportRecord = ".frustum-export";
constexpr std::string_view kExportRecordHead = "frustum export record, version 1";

std::uint32_t ChecksumOfFile(const fs::path& path) {
  InputFile file(path, SIZE_MAX);
  std::string piece;
  std::uint32_t checksum = 0;
  for (std::size_t offset = 0; offset < file.Size(); offset += piece.size()) {
    piece.resize(std::min<std::size_t>(file.Size() - offset, 1 << 22));
    file.Read(offset, piece);
    checksum = Checksum(piece, checksum);
  }
  return checksum;
}

// A name may hold any byte, so it is known by its checksum too.
std::string RecordLine(const fs::path& name, std::uint32_t checksum) {
  return fmt::format("{:08x} {:08x}", Checksum(name.native()), checksum);
}

}  // namespace

ExportFolder::ExportFolder(const fs::path& root, Reporter& reporter)
    : root_(root), reporter_(reporter), lock_(root) {
  const fs::path record = root / kExportRecord;
  if (!fs::exists(record)) return;
  const std::string text = ReadText(record);
  const std::vector<std::string_view> lines = SplitAt(text, "\n");
  if (lines.empty() || lines[0] != kExportRecordHead) {
    throw InputError(record, "is damaged, or of a later frustum: choose another --out");
  }
  for (const std::string_view line : lines) written_.emplace(line);
}

bool ExportFolder::Claim(const fs::path& name, std::uint32_t checksum) {
  constexpr std::size_t kMostNamed = 10;
  const fs::path path = root_ / name;
  const std::optional<std::uint32_t> present =
      fs::exists(path) ? std::optional(ChecksumOfFile(path)) : std::nullopt;
  if (present && present != checksum && !written_.contains(RecordLine(name, *present))) {
    if (++spared_ <= kMostNamed) {
      reporter_.Warn(path.string() + " was edited, or is not of an export, so it is left as it is");
    }
    return false;
  }
  const fs::path record = root_ / kExportRecord;
  if (written_.emplace(kExportRecordHead).second)
    WriteFile(record, fmt::format("{}\n", kExportRecordHead));
  const std::string line = RecordLine(name, checksum);
  if (written_.insert(line).second && !AppendToFile(record, line + '\n')) {
    throw Error(record.string() + ": cannot write");
  }
  return present != checksum;
}

void ExportFolder::Write(const fs::path& name, std::string_view bytes) {
  const fs::path path = root_ / name;
  if (cleaned_.insert(path.parent_path()).second) RemoveTemporaries(path.parent_path());
  if (Claim(name, Checksum(bytes))) WriteFile(path, bytes);
}

void ExportFolder::Write(const fs::path& name, const std::function<void(const fs::path&)>& make) {
  const fs::path path = root_ / name;
  if (cleaned_.insert(path.parent_path()).second) RemoveTemporaries(path.parent_path());
  AtomicFile file(path);
  make(file.TemporaryPath());
  if (Claim(name, ChecksumOfFile(file.TemporaryPath()))) file.Commit(Durability::kCached);
}

}  // namespace frustum
