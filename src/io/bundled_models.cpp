#include "io/bundled_models.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frustum/error.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 5> kNames{kRoadModel, kKittiModel, "sim", kScanModel,
                                                 kTrackModel};

fs::path BundledPath(std::string_view name) {
  return BundledData() / "models" / fmt::format("{}.safetensors", name);
}

fs::path GivenFile(const fs::path& given) {
  return fs::is_directory(given) ? ModelOfRun(given) : given;
}

}  // namespace

fs::path BundledModel(std::string_view name) {
  fs::path path = BundledPath(name);
  if (!fs::is_regular_file(path)) {
    throw InputError(path,
                     "this bundled model is missing: install frustum again, or name a model file");
  }
  return path;
}

fs::path ModelOfRun(const fs::path& folder) {
  const bool has_only_last =
      !fs::exists(folder / "model.safetensors") && fs::exists(folder / "last.safetensors");
  return folder / (has_only_last ? "last.safetensors" : "model.safetensors");
}

bool NamesBundledModel(const fs::path& file_run_or_name) {
  return !fs::exists(GivenFile(file_run_or_name)) &&
         std::ranges::count(kNames, file_run_or_name.string()) > 0;
}

fs::path FindModel(const fs::path& file_run_or_name) {
  if (NamesBundledModel(file_run_or_name)) return BundledModel(file_run_or_name.string());
  fs::path file = GivenFile(file_run_or_name);
  if (fs::exists(file)) return file;
  throw InputError(file,
                   fmt::format("no such file. The bundled models are {}", fmt::join(kNames, ", ")));
}

std::string ModelTerms(const fs::path& file) {
  if (std::error_code ignored; !fs::equivalent(file, BundledPath(kKittiModel), ignored)) return "";
  return "The kitti model is for non-commercial use (CC BY-NC-SA 3.0); the road model is free of "
         "that";
}

}  // namespace frustum
