#include "results/export_folder.hpp"

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// The first form of an export's ledger. A line has the checksums of a file's name and content.
constexpr std::string_view kFirstRecord = ".frustum-export";

// Followed by the tool's name, it names an empty file.
constexpr std::string_view kToolMark = ".frustum-for-";

// Empty if the folder's frames are all the source's, and else what shows that they are not.
std::string FindOtherScan(const ExportedScans& held, const ExportedScans& scans,
                          const FrameSource& source) {
  bool has_match = false;
  for (const auto& [id, checksum] : held) {
    const auto known = scans.find(id);
    // A frame of another split is read only until one has matched.
    if (known == scans.end() && (has_match || !source.HasScan(id))) continue;
    if (checksum != (known == scans.end() ? ScanChecksum(source.ReadCloud(id)) : known->second))
      return fmt::format("its frame {} is of another scan", Quoted(id));
    has_match = true;
  }
  if (has_match || held.empty()) return "";
  return fmt::format("the data has none of its frames, such as {}", Quoted(held.begin()->first));
}

InputError OtherRecording(const fs::path& folder, std::string_view sign) {
  return {folder, fmt::format("holds another recording, since {}: choose another --out", sign)};
}

}  // namespace

ExportFolder::ExportFolder(const fs::path& root, Reporter& reporter)
    : root_(root), reporter_(reporter), lock_(root), ledger_(root) {
  ledger_.Tidy();
  if (!fs::exists(root / kFirstRecord)) return;
  const std::string text = ReadText(root / kFirstRecord);
  for (const std::string_view line : SplitAt(text, "\n")) first_record_.emplace(line);
}

void ExportFolder::Claim(std::string_view tool, const FrameSource& source, ExportedScans scans) {
  for (const fs::path& path : fs::directory_iterator(root_)) {
    const std::string name = path.filename();
    if (!name.starts_with(kToolMark) || name.substr(kToolMark.size()) == tool) continue;
    throw InputError(root_, fmt::format("holds an export for {}: choose another --out",
                                        name.substr(kToolMark.size())));
  }
  ExportedScans held = ReadExportedScans(root_);
  if (const std::string sign = FindOtherScan(held, scans, source); !sign.empty())
    throw OtherRecording(root_, sign);
  is_vouched_for_ = !held.empty() || ListFolder(root_).empty();
  mark_ = root_ / fmt::format("{}{}", kToolMark, tool);
  scans_ = std::move(scans);
  scans_.merge(held);
  if (is_vouched_for_) WriteFile(ExportedScansPath(root_), FormatExportedScans(scans_));
}

void ExportFolder::Finish() {
  WriteFile(mark_, "");
  if (!is_vouched_for_) WriteFile(ExportedScansPath(root_), FormatExportedScans(scans_));
  ledger_.Tidy();
}

void ExportFolder::Write(const fs::path& name, std::string_view bytes) {
  if (const fs::path path = Prepare(name); !ledger_.Write(path, bytes)) Spare(path);
}

void ExportFolder::Write(const fs::path& name, const Maker& make) {
  AtomicFile file(Prepare(name));
  make(file.TemporaryPath());
  if (!ledger_.Commit(file, Durability::kCached)) Spare(file.Path());
}

void ExportFolder::WriteScans(const fs::path& name, std::string_view bytes) {
  RequireSameScans(root_ / name, Checksum(bytes));
  Write(name, bytes);
}

void ExportFolder::WriteScans(const fs::path& name, const Maker& make) {
  Write(name, [&](const fs::path& temporary) {
    make(temporary);
    if (!is_vouched_for_) RequireSameScans(root_ / name, ChecksumOfFile(temporary));
  });
}

void ExportFolder::Remove(const fs::path& name) {
  const fs::path path = Prepare(name);
  MayHoldWork(ledger_.StateOf(path)) ? Spare(path) : RemoveFile(path);
}

fs::path ExportFolder::Prepare(const fs::path& name) {
  fs::path path = root_ / name;
  if (cleaned_.insert(path.parent_path()).second) RemoveTemporaries(path.parent_path());
  if (!first_record_.empty() && ledger_.StateOf(path) == FileState::kUnknown &&
      first_record_.contains(
          fmt::format("{:08x} {:08x}", Checksum(name.native()), ChecksumOfFile(path)))) {
    ledger_.Adopt(path);
  }
  return path;
}

void ExportFolder::Spare(const fs::path& path) {
  constexpr std::size_t kMostNamed = 10;
  if (++spared_ > kMostNamed) return;
  reporter_.Warn(path.string() + " was edited, or is not of an export, so it is left as it is");
}

// In a folder with no record of its scans, only its files of scans can tell.
void ExportFolder::RequireSameScans(const fs::path& path, std::uint32_t checksum) const {
  if (is_vouched_for_) return;
  const FileState state = ledger_.StateOf(path);
  if (state == FileState::kMissing || state == FileState::kZeroed) return;
  if (ChecksumOfFile(path) != checksum) throw OtherRecording(root_, path.string() + " differs");
}

}  // namespace frustum
