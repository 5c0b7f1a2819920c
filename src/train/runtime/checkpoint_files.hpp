#pragma once

#include <filesystem>
#include <optional>

#include "core/reporter.hpp"
#include "formats/weights/safetensors.hpp"

namespace frustum {

/// A folder's newest checkpoint and the one before: safetensors files with a checksum. Whenever the
/// program or the machine dies, one of them is whole.
class CheckpointFiles {
 public:
  struct Found {
    std::filesystem::path path;
    TensorFile content;
  };

  explicit CheckpointFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path NewestPath() const { return folder_ / "checkpoint.safetensors"; }
  std::filesystem::path PreviousPath() const { return folder_ / "checkpoint-previous.safetensors"; }
  bool Exist() const;

  /// The newest that is whole, with a warning if that is the one before. Unset if there are no
  /// files; an error if all are damaged.
  std::optional<Found> Read(Reporter& reporter);

  /// On a disk with no room for a third file, the oldest makes way.
  void Write(const TensorFile& content);

 private:
  std::filesystem::path folder_;
  bool is_newest_damaged_ = false;
};

}  // namespace frustum
