#include "sources/bags.hpp"

#include <algorithm>

#include "frustum/error.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// ROS 2 may compress a bag's files as a whole, and ROS 1 marks the file that it is still writing.
bool IsBagFile(const fs::path& path) {
  const bool is_wrapped = path.extension() == ".zstd" || path.extension() == ".active";
  const fs::path extension = (is_wrapped ? path.stem() : path).extension();
  std::error_code ignored;
  return (extension == ".bag" || extension == ".mcap" || extension == ".db3") &&
         fs::is_regular_file(path, ignored);
}

// A drive may have a bag among its files. Its scans are at most two folders down.
bool HoldsScans(const fs::path& folder, int depth = 2) {
  std::error_code ignored;
  return std::ranges::any_of(fs::directory_iterator(folder, ignored), [&](const fs::path& path) {
    if (fs::is_directory(path, ignored)) return depth > 0 && HoldsScans(path, depth - 1);
    const fs::path extension = path.extension();
    return extension == ".bin" || extension == ".pcd" || extension == ".ply" ||
           extension == ".npy" || extension == ".las";
  });
}

}  // namespace

bool IsBag(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return IsBagFile(path);
  return std::ranges::any_of(fs::directory_iterator(path, ignored), IsBagFile) &&
         (fs::exists(path / "metadata.yaml", ignored) ||
          !(fs::exists(path / "rig.toml", ignored) || HoldsScans(path)));
}

void RefuseBag(const fs::path& path) {
  if (!IsBag(path)) return;
  throw InputError(path,
                   "is a ROS bag, but a drive is needed: make one with frustum-bag import. "
                   "frustum infer on a bag leaves its drive in the folder drive of --out");
}

}  // namespace frustum
