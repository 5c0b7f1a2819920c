#include "io/installed_files.hpp"

#include <dlfcn.h>
#include <link.h>

namespace frustum {

namespace fs = std::filesystem;

fs::path BundledData() { return (LibraryFolder() / FRUSTUM_DATA_FROM_LIBRARY).lexically_normal(); }

bool IsPythonPackage() { return FRUSTUM_IS_PYTHON_PACKAGE != 0; }

fs::path LibraryFolder() {
  static const char kInThisFile = 0;
  std::error_code ignored;
  Dl_info info{};
  link_map* map = nullptr;
  // A program has no name in its own map.
  if (::dladdr1(&kInThisFile, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) != 0 &&
      map->l_name[0] != '\0') {
    return fs::canonical(map->l_name, ignored).parent_path();
  }
  const fs::path programs = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  return (programs / FRUSTUM_LIBRARY_FROM_PROGRAMS).lexically_normal();
}

}  // namespace frustum
