#include "io/files.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>
#include <tuple>

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frustum/error.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "The binary formats are little-endian");

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

std::error_code LastError() { return {errno, std::generic_category()}; }

[[noreturn]] void FailToWrite(const fs::path& path, const std::error_code& error) {
  throw Error(fmt::format("{}: cannot write: {}", path.string(), error.message()));
}

std::error_code Sync(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return LastError();
  const std::error_code error = ::fsync(descriptor) == 0 ? std::error_code() : LastError();
  ::close(descriptor);
  return error;
}

// Short enough that any name leaves room for what follows it.
std::string TemporaryPrefix(const fs::path& path) {
  return fmt::format(".{:.40}.", path.filename().string());
}

}  // namespace

InputFile::InputFile(fs::path path, std::size_t max_bytes) : path_(std::move(path)) {
  std::error_code error;
  size_ = fs::file_size(path_, error);
  if (error == std::errc::not_supported) throw InputError(path_, "cannot read: not a regular file");
  if (error) throw InputError(path_, "cannot read: " + error.message());
  if (size_ > max_bytes) {
    throw InputError(path_, fmt::format("has {} bytes, over the limit of {}", size_, max_bytes));
  }
  file_.reset(std::fopen(path_.c_str(), "rbe"));
  if (!file_) throw InputError(path_, "cannot read: " + LastError().message());
}

void InputFile::Read(std::size_t offset, std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pread(::fileno(file_.get()), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw InputError(path_, "cannot read to the end");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

std::string ReadFile(const fs::path& path, std::size_t max_bytes) {
  InputFile file(path, max_bytes);
  std::string bytes(file.Size(), '\0');
  file.Read(0, bytes);
  return bytes;
}

std::vector<fs::directory_entry> ListFolder(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().native().starts_with('.')) entries.push_back(*entry);
  }
  if (error) throw InputError(folder, "cannot list the folder: " + error.message());
  std::ranges::sort(entries, {}, [](const fs::directory_entry& entry) -> const std::string& {
    return entry.path().native();
  });
  return entries;
}

std::string LowerExtension(const fs::path& path) { return Lowered(path.extension().native()); }

bool HasExtension(const fs::path& path, Extensions extensions) {
  return std::ranges::count(extensions, LowerExtension(path)) > 0;
}

void CreateFolder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) FailToWrite(folder, error);
}

void RemoveFile(const fs::path& path) {
  std::error_code error;
  fs::remove(path, error);
  if (error && error != std::errc::filename_too_long) FailToWrite(path, error);
}

void RenameFile(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error) FailToWrite(to, error);
}

std::string FileStamp(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{}@{}.{:09}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

bool AppendToFile(const fs::path& path, std::string_view bytes) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor < 0) return false;
  const off_t end = ::lseek(descriptor, 0, SEEK_END);
  errno = ENOSPC;  // A write that is cut short names no cause.
  const bool is_whole = ::write(descriptor, bytes.data(), bytes.size()) == std::ssize(bytes);
  if (!is_whole) std::ignore = ::ftruncate(descriptor, end);
  return ::close(descriptor) == 0 && is_whole;
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  static std::atomic<unsigned> counter;
  if (fs::is_directory(path_)) FailToWrite(path_, std::make_error_code(std::errc::is_a_directory));
  if (fs::is_other(path_)) throw Error(path_.string() + ": cannot write: not a regular file");
  CreateFolder(path_.parent_path());
  temporary_ = path_.parent_path() /
               fmt::format("{}{}-{}.tmp", TemporaryPrefix(path_), ::getpid(), counter++);
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void AtomicFile::Commit(Durability durability) {
  std::error_code error;
  if (durability == Durability::kSynced) error = Sync(temporary_);
  if (!error) fs::rename(temporary_, path_, error);
  if (error) FailToWrite(path_, error);
  temporary_.clear();
  // Some file systems cannot sync a folder. The file is whole either way.
  if (durability == Durability::kSynced) std::ignore = Sync(fs::absolute(path_).parent_path());
}

void RemoveTemporaries(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    // libzip adds to the name, for a temporary file of its own.
    if (::fnmatch(".*.[0-9]*-[0-9]*.tmp*", entry->path().filename().c_str(), 0) == 0) {
      RemoveFile(entry->path());
    }
  }
}

void RemoveAbandonedTemporaries(const fs::path& path) {
  const std::string prefix = TemporaryPrefix(path);
  std::error_code error;
  for (fs::directory_iterator entry(fs::absolute(path).parent_path(), error), end;
       !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix) || !name.ends_with(".tmp")) continue;
    const std::string writer = name.substr(prefix.size(), name.rfind('-') - prefix.size());
    if (IsDigits(writer) && writer.size() < 9 && ::kill(std::stoi(writer), 0) != 0 &&
        errno == ESRCH) {
      RemoveFile(entry->path());
    }
  }
}

void WriteFile(const fs::path& path, std::string_view bytes, Durability durability) {
  AtomicFile target(path);
  File file(std::fopen(target.TemporaryPath().c_str(), "wbe"));
  // A full disk may show only when the file is closed.
  if (!file || (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file.get()) != 1) ||
      std::fclose(file.release()) != 0) {
    FailToWrite(path, LastError());
  }
  target.Commit(durability);
}

}  // namespace frustum
