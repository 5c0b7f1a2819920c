#include "train/runtime/checkpoint_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frustum/error.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

CheckpointFiles::Found ReadWhole(const fs::path& path) {
  TensorFile file = ReadSafetensors(path);
  if (!file.is_verified) throw InputError(path, "is damaged: its checksum does not match");
  return {path, std::move(file)};
}

}  // namespace

bool CheckpointFiles::Exist() const {
  return fs::exists(NewestPath()) || fs::exists(PreviousPath());
}

std::optional<CheckpointFiles::Found> CheckpointFiles::Read(Reporter& reporter) {
  std::string faults;
  for (const fs::path& path : {NewestPath(), PreviousPath()}) {
    if (!fs::exists(path)) continue;
    try {
      Found found = ReadWhole(path);
      is_newest_damaged_ = !faults.empty();
      if (is_newest_damaged_) reporter.Warn(faults + "Using the checkpoint before it");
      return found;
    } catch (const InputError& error) {
      faults += fmt::format("{}. ", error.what());
    }
  }
  if (faults.empty()) return std::nullopt;
  throw Error(fmt::format("{}No checkpoint is left: a new run can start with --init {}", faults,
                          (folder_ / "last.safetensors").string()));
}

void CheckpointFiles::Write(const TensorFile& content) {
  const bool keeps_newest = fs::exists(NewestPath()) && !is_newest_damaged_;
  std::error_code unknown;
  if (keeps_newest && fs::space(folder_, unknown).available < 2 * fs::file_size(NewestPath())) {
    RemoveFile(PreviousPath());
  }
  const fs::path next = folder_ / ".checkpoint-next.safetensors";
  WriteSafetensors(next, content);
  if (keeps_newest) RenameFile(NewestPath(), PreviousPath());
  RenameFile(next, NewestPath());
  is_newest_damaged_ = false;
}

}  // namespace frustum
