#include "io/ledger.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLedgerName = ".frustum-files";
constexpr std::string_view kLedgerKind = "frustum files, version ";
constexpr std::string_view kLedgerHead = "frustum files, version 1";
constexpr std::size_t kChecksumDigits = 8;

struct Content {
  std::uint32_t checksum = 0;
  bool is_all_zeros = true;
};

Content ReadContent(const fs::path& path) {
  InputFile file(path, SIZE_MAX);
  Content content;
  std::string piece;
  for (std::size_t offset = 0; offset < file.Size(); offset += piece.size()) {
    piece.resize(std::min<std::size_t>(file.Size() - offset, 1 << 22));
    file.Read(offset, piece);
    content.checksum = Checksum(piece, content.checksum);
    content.is_all_zeros = content.is_all_zeros && piece.find_first_not_of('\0') == piece.npos;
  }
  return content;
}

std::string LedgerLine(const std::string& name, std::uint32_t checksum) {
  return fmt::format("{:08x} {}\n", checksum, name);
}

// A line that a crash has damaged is passed over, so its file counts as unknown.
void ReadEntries(const fs::path& path, std::map<std::string, std::uint32_t>& entries) {
  const std::string text = ReadFile(path, SIZE_MAX);
  for (const std::string_view line : SplitAt(text, "\n")) {
    if (line.starts_with(kLedgerKind) && line != kLedgerHead && line.size() == kLedgerHead.size())
      throw InputError(path, "is of a later frustum: choose another --out");
    if (line.size() <= kChecksumDigits || line[kChecksumDigits] != ' ') continue;
    std::uint32_t checksum = 0;
    const char* end = &line[kChecksumDigits];
    if (std::from_chars(&line.front(), end, checksum, 16).ptr == end)
      entries[std::string(line.substr(kChecksumDigits + 1))] = checksum;
  }
}

// Earlier files of the name stay, and the new one gets a number.
fs::path SetAside(const fs::path& file, const fs::path& top) {
  const fs::path wanted = top / "set-aside" / file.lexically_relative(top);
  fs::path place = wanted;
  for (int number = 2; fs::exists(fs::symlink_status(place)); ++number)
    place = fmt::format("{}.{}", wanted.native(), number);
  CreateFolder(place.parent_path());
  RenameFile(file, place);
  return place;
}

}  // namespace

std::uint32_t ChecksumOfFile(const fs::path& file) { return ReadContent(file).checksum; }

Ledger::Ledger(fs::path folder, int writer)
    : folder_(std::move(folder)),
      own_part_(folder_ / (writer == 0 ? std::string(kLedgerName)
                                       : fmt::format("{}-{}", kLedgerName, writer))) {}

FileState Ledger::StateOf(const fs::path& file) const {
  // Whatever else has the name, writing will say why it is in the way.
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return FileState::kMissing;
  const Content content = ReadContent(file);
  const std::optional<std::uint32_t> recorded = Recorded(file);
  if (recorded == content.checksum) return FileState::kAsWritten;
  if (content.is_all_zeros && (file.extension() != ".txt" || !fs::is_empty(file)))
    return FileState::kZeroed;
  return recorded ? FileState::kChanged : FileState::kUnknown;
}

std::optional<std::uint32_t> Ledger::Recorded(const fs::path& file) const {
  const std::string name = NameOf(file);
  const std::scoped_lock lock(mutex_);
  const Entries& entries = Loaded();
  const auto found = entries.find(name);
  return found == entries.end() ? std::nullopt : std::optional(found->second);
}

bool Ledger::Write(const fs::path& file, std::string_view bytes) {
  return Replace(file, Checksum(bytes), [&] { WriteFile(file, bytes); });
}

bool Ledger::Commit(AtomicFile& file, Durability durability) {
  return Replace(file.Path(), ChecksumOfFile(file.TemporaryPath()),
                 [&] { file.Commit(durability); });
}

void Ledger::Adopt(const fs::path& file) { Enter(file, ChecksumOfFile(file)); }

void Ledger::Move(const fs::path& file, Ledger& other) const {
  const fs::path target = other.folder_ / file.lexically_relative(folder_);
  CreateFolder(target.parent_path());
  if (const std::optional<std::uint32_t> recorded = Recorded(file)) other.Enter(target, *recorded);
  RenameFile(file, target);
}

void Ledger::Discard(std::span<const fs::path> files, const fs::path& top,
                     Reporter& reporter) const {
  std::vector<fs::path> places;
  for (const fs::path& file : files) {
    if (MayHoldWork(StateOf(file))) {
      places.push_back(SetAside(file, top));
    } else {
      RemoveFile(file);
    }
  }
  if (places.empty()) return;
  reporter.Note(fmt::format("Set aside {} files that may hold your edits, such as {}",
                            places.size(), places[0].string()));
}

void Ledger::Tidy() {
  const std::scoped_lock lock(mutex_);
  Entries& entries = Loaded();
  std::erase_if(entries, [&](const auto& entry) {
    std::error_code ignored;
    return !fs::exists(folder_ / entry.first, ignored);
  });
  std::string text = fmt::format("{}\n", kLedgerHead);
  for (const auto& [name, checksum] : entries) text += LedgerLine(name, checksum);
  RemoveAbandonedTemporaries(own_part_);
  if (!entries.empty()) WriteFile(own_part_, text, Durability::kSynced);
  for (const fs::path& part : Parts()) {
    if (entries.empty() || part != own_part_) RemoveFile(part);
  }
}

std::string Ledger::NameOf(const fs::path& file) const {
  std::string name = file.lexically_relative(folder_);
  std::ranges::replace(name, '\n', '?');
  return name;
}

// The first writer's part comes first, since the others' entries are newer than those it has
// joined.
std::vector<fs::path> Ledger::Parts() const {
  std::vector<fs::path> parts;
  std::error_code missing;
  for (const fs::path& path : fs::directory_iterator(folder_, missing)) {
    if (path.filename().native().starts_with(kLedgerName)) parts.push_back(path);
  }
  std::ranges::sort(parts);
  return parts;
}

Ledger::Entries& Ledger::Loaded() const {
  if (entries_) return *entries_;
  Entries entries;
  for (const fs::path& part : Parts()) ReadEntries(part, entries);
  return entries_.emplace(std::move(entries));
}

void Ledger::Enter(const fs::path& file, std::uint32_t checksum) {
  const std::string name = NameOf(file);
  std::string line = LedgerLine(name, checksum);
  const std::scoped_lock lock(mutex_);
  Loaded()[name] = checksum;
  if (!fs::exists(own_part_)) {
    CreateFolder(folder_);
    line = fmt::format("{}\n{}", kLedgerHead, line);
  }
  if (AppendToFile(own_part_, line)) return;
  throw Error(fmt::format("{}: cannot write: {}", own_part_.string(),
                          std::generic_category().message(errno)));
}

// In this order, a run that is killed at any moment leaves no file of ours that the ledger lacks.
bool Ledger::Replace(const fs::path& file, std::uint32_t checksum,
                     const std::function<void()>& put) {
  const FileState state = StateOf(file);
  if (state == FileState::kAsWritten && Recorded(file) == checksum) return true;
  if (MayHoldWork(state) && ChecksumOfFile(file) != checksum) return false;
  if (state == FileState::kChanged) return true;  // It stays the person's.
  if (state != FileState::kMissing) RemoveFile(file);
  Enter(file, checksum);
  put();
  return true;
}

}  // namespace frustum
