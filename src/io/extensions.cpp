#include "io/extensions.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/version.hpp"
#include "frustum/error.hpp"
#include "io/installed_files.hpp"

namespace frustum {
namespace {

// With the version, since the structs may change with any.
std::filesystem::path ExtensionFile(std::string_view name) {
  return LibraryFolder() / fmt::format("libfrustum-{}-{}.so", name, kVersion);
}

}  // namespace

bool Extension::IsInstalled() const {
  std::error_code ignored;
  return std::filesystem::exists(ExtensionFile(name), ignored);
}

const void* Extension::Load() const {
  const std::filesystem::path file = ExtensionFile(name);
  if (!IsInstalled() && IsPythonPackage()) {
    throw Error(fmt::format("this needs {}, which the Python package lacks: {}", library,
                            kHowToGetFullBuild));
  }
  if (!IsInstalled()) {
    throw Error(
        fmt::format("this needs {}, and this build has none: build with {}=ON, which "
                    "installs {}",
                    library, option, file.string()));
  }
  void* handle = ::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);  // For as long as the process.
  void* entry = handle == nullptr ? nullptr : ::dlsym(handle, "FrustumExtension");
  if (entry == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): each thread has its own message.
    throw Error(fmt::format("cannot load {} for {}: {}", file.string(), library, ::dlerror()));
  }
  return reinterpret_cast<decltype(&FrustumExtension)>(entry)();
}

}  // namespace frustum
