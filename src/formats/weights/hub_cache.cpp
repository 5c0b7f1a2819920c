#include "formats/weights/hub_cache.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <system_error>

#include <pwd.h>
#include <unistd.h>

#include "core/environment.hpp"
#include "io/file_lock.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// A service or a batch job may have no HOME, and a container's user may have no home at all.
std::string HomeFolder() {
  if (std::string home = Environment("HOME"); !home.empty()) return home;
  std::array<char, 1 << 14> strings{};
  passwd entry{};
  passwd* user = nullptr;
  ::getpwuid_r(::getuid(), &entry, strings.data(), strings.size(), &user);
  return user != nullptr ? user->pw_dir : "/";
}

// A `~` that no shell has expanded, as in a Dockerfile, means home to `huggingface_hub` too.
fs::path FolderVariableOr(const char* variable, const fs::path& otherwise) {
  const std::string value = Environment(variable);
  if (value.starts_with("~/")) return HomeFolder() + value.substr(1);
  return value.empty() ? otherwise : fs::path(value);
}

fs::path UserCaches() {
  return FolderVariableOr("XDG_CACHE_HOME", fs::path(HomeFolder()) / ".cache");
}

// False also for a broken link, and in a folder that may not be read.
bool IsCachedFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::optional<fs::path> SnapshotWith(const fs::path& snapshot,
                                     const std::vector<std::string>& files) {
  const auto is_there = [&](const std::string& file) { return IsCachedFile(snapshot / file); };
  return std::ranges::all_of(files, is_there) ? std::optional(snapshot) : std::nullopt;
}

void LinkToBlob(const fs::path& link, const fs::path& blob) {
  CreateFolder(link.parent_path());
  if (IsCachedFile(link)) return;
  RemoveFile(link);
  std::error_code error;
  fs::create_symlink("../../blobs" / blob.filename(), link, error);
  // On a file system without links, `huggingface_hub` too keeps the file itself in the snapshot.
  if (error && error != std::errc::file_exists) RenameFile(blob, link);
}

}  // namespace

HubCache::HubCache(std::string model) {
  const fs::path home = FolderVariableOr("HF_HOME", UserCaches() / "huggingface");
  const fs::path root = FolderVariableOr("HF_HUB_CACHE", home / "hub");
  const std::string name = "models--" + model.replace(model.find('/'), 1, "--");
  folder_ = root / name;
  locks_ = root / ".locks" / name;
}

std::optional<fs::path> HubCache::FindMain(const std::vector<std::string>& files) const {
  if (!IsCachedFile(folder_ / "refs/main")) return std::nullopt;
  const std::string text = ReadFile(folder_ / "refs/main", kMaxSettingsBytes);
  const std::string_view commit = Trimmed(text, " \r\n");
  return IsCommitHash(commit) ? SnapshotWith(folder_ / "snapshots" / commit, files) : std::nullopt;
}

std::optional<fs::path> HubCache::FindSole(const std::vector<std::string>& files) const {
  std::error_code ignored;
  if (IsCachedFile(folder_ / "refs/main") || !fs::is_directory(folder_ / "snapshots", ignored)) {
    return std::nullopt;
  }
  const std::vector<fs::directory_entry> snapshots = ListFolder(folder_ / "snapshots");
  return snapshots.size() == 1 ? SnapshotWith(snapshots[0], files) : std::nullopt;
}

bool HubCache::IsWritable() const {
  return std::ranges::all_of(std::vector{folder_, locks_}, [](const fs::path& folder) {
    std::error_code ignored;
    fs::path nearest = fs::absolute(folder);
    while (!fs::exists(nearest, ignored)) nearest = nearest.parent_path();
    return fs::is_directory(nearest, ignored) && ::access(nearest.c_str(), W_OK) == 0;
  });
}

fs::path HubCache::Fill(const std::vector<HubFile>& files, const HubClient& client) const {
  const auto announce_wait = [&] { client.AnnounceWait(); };
  // Only its holder has temporary files of frustum's in the model's folders.
  const FileLock model_lock(locks_ / "frustum.lock", announce_wait);
  if (model_lock.IsHeld()) {
    RemoveTemporaries(folder_ / "blobs");
    RemoveTemporaries(folder_ / "refs");
  }
  CreateFolder(folder_ / "snapshots");  // Without it, `huggingface_hub` calls the cache corrupted.

  const std::string& commit = files.front().commit;
  fs::path snapshot = folder_ / "snapshots" / commit;
  const auto blob_of = [&](const HubFile& file) { return folder_ / "blobs" / file.hash; };
  const auto is_missing = [&](const HubFile& file) {
    return !IsCachedFile(snapshot / file.name) && !HasHashOf(file, blob_of(file));
  };
  std::vector<HubFile> missing;
  std::ranges::copy_if(files, std::back_inserter(missing), is_missing);
  if (!missing.empty()) client.Announce(missing, folder_);
  for (const HubFile& file : missing) {
    const FileLock blob_lock(locks_ / (file.hash + ".lock"), announce_wait);
    if (is_missing(file)) client.Download(file, blob_of(file));
  }
  for (const HubFile& file : files) LinkToBlob(snapshot / file.name, blob_of(file));
  // Last, so that a failure leaves an earlier snapshot in use.
  WriteFile(folder_ / "refs/main", commit, Durability::kSynced);
  return snapshot;
}

void DownloadOutsideHubCache(const HubFile& file, const fs::path& path, const HubClient& client) {
  const FileLock lock(path.parent_path() / ".lock", [&] { client.AnnounceWait(); });
  if (lock.IsHeld()) RemoveTemporaries(path.parent_path());
  if (IsCachedFile(path)) return;
  client.Announce({file}, path.parent_path());
  client.Download(file, path);
}

fs::path OwnCacheFolder(const std::string& model) {
  return FolderVariableOr("FRUSTUM_CACHE", UserCaches() / "frustum") / "hub" / model;
}

}  // namespace frustum
