#include "io/scratch_folder.hpp"

#include <cerrno>
#include <cstdlib>

#include "frustum/error.hpp"

namespace frustum {

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "frustum-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw Error(pattern + ": cannot create: " + std::generic_category().message(errno));
  }
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace frustum
