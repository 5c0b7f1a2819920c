#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace frustum {

/// A file that is read piece by piece. Refuses, before reading it, one of more than `max_bytes`.
class InputFile {
 public:
  InputFile(std::filesystem::path path, std::size_t max_bytes);

  std::size_t Size() const { return size_; }
  /// Fills `bytes` from this place in the file.
  void Read(std::size_t offset, std::span<char> bytes);

 private:
  std::filesystem::path path_;
  std::size_t size_ = 0;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

/// The whole of such a file.
std::string ReadFile(const std::filesystem::path& path, std::size_t max_bytes);

/// The entries of a folder, sorted by name, without hidden ones such as `.DS_Store`.
std::vector<std::filesystem::directory_entry> ListFolder(const std::filesystem::path& folder);

/// The extension of `path` in lower case, with its dot.
std::string LowerExtension(const std::filesystem::path& path);

using Extensions = std::initializer_list<std::string_view>;

/// Whether the extension of `path` is one of these, in any case.
bool HasExtension(const std::filesystem::path& path, Extensions extensions);

/// Whether a user's name for something may also be that of a folder of ours.
inline bool SuitsFolder(std::string_view name) {
  const auto is_unfit = [](unsigned char c) { return c < ' ' || c == '/'; };
  return !name.empty() && !name.starts_with('.') && std::ranges::none_of(name, is_unfit);
}

/// Creates a folder and its parents, where they are missing.
void CreateFolder(const std::filesystem::path& folder);

/// Removes a file, if it is there.
void RemoveFile(const std::filesystem::path& path);

/// Gives a file another name, in one step, replacing any file of that name.
void RenameFile(const std::filesystem::path& from, const std::filesystem::path& to);

/// A file's size and time of change, which tell that it was not touched. Empty if there is none.
std::string FileStamp(const std::filesystem::path& path);

/// Adds `bytes` to the end of a log, all or none. Returns false for none, with the cause in errno.
[[nodiscard]] bool AppendToFile(const std::filesystem::path& path, std::string_view bytes);

enum class Durability : bool {
  kCached,  ///< Whole after the program dies. For files that are many and cheap to make again.
  kSynced,  ///< Whole after the machine dies too.
};

/// A file that appears under its name whole or not at all. Write to TemporaryPath(), then Commit().
/// Without that, the temporary file is removed and an older file of the name stays as it was.
class AtomicFile {
 public:
  /// Creates the file's folder if need be.
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  const std::filesystem::path& Path() const { return path_; }
  const std::filesystem::path& TemporaryPath() const { return temporary_; }
  void Commit(Durability durability);

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
};

/// Removes the temporary files that killed programs left in a folder. Its FolderLock must be held.
void RemoveTemporaries(const std::filesystem::path& folder);

/// Removes the temporary files of one file whose writers no longer run on this machine.
void RemoveAbandonedTemporaries(const std::filesystem::path& path);

/// Writes `bytes` through an AtomicFile.
void WriteFile(const std::filesystem::path& path, std::string_view bytes,
               Durability durability = Durability::kCached);

/// The bytes of a vector of plain values.
template <typename Value>
std::string_view BytesOf(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

}  // namespace frustum
