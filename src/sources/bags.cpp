#include "sources/bags.hpp"

#include <algorithm>

#include "frustum/error.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

bool IsBagFile(const fs::path& path) {
  const fs::path extension = path.extension();
  std::error_code ignored;
  return (extension == ".bag" || extension == ".mcap" || extension == ".db3") &&
         fs::is_regular_file(path, ignored);
}

// ROS 2 may compress a bag's files as a whole.
bool IsPartOfBag(const fs::path& path) {
  const fs::path extension = (path.extension() == ".zstd" ? path.stem() : path).extension();
  return extension == ".mcap" || extension == ".db3";
}

}  // namespace

bool IsBag(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return IsBagFile(path);
  return fs::exists(path / "metadata.yaml", ignored) &&
         std::ranges::any_of(fs::directory_iterator(path, ignored), IsPartOfBag);
}

void RefuseBag(const fs::path& path) {
  if (!IsBag(path)) return;
  throw InputError(path,
                   "is a ROS bag, but a drive is needed: make one with frustum-bag import. "
                   "frustum infer on a bag leaves its drive in the folder drive of --out");
}

}  // namespace frustum
