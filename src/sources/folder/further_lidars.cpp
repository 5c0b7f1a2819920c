#include "sources/folder/further_lidars.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "formats/cloud/scan_file.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"

namespace frustum {

std::vector<FurtherLidar> ListFurtherLidars(const std::filesystem::path& root,
                                            std::span<const LidarMount> mounts,
                                            const SceneFiles& main_scans, Reporter& reporter) {
  const std::filesystem::path folder = root / "lidars";
  const std::vector<std::string> frames = main_scans.Ids();
  std::vector<FurtherLidar> lidars;
  for (const LidarMount& mount : mounts) {
    const std::filesystem::path own = folder / mount.name;
    SceneFiles scans(own, kAnyScanExtensions);
    const std::vector<std::string> ids = scans.Ids();
    if (ids.empty()) {
      reporter.Warn(own.string() + " has no scans, though the rig file names this LiDAR");
      continue;
    }
    const auto is_spare = [&](const std::string& id) { return !main_scans.Has(id); };
    if (const auto spare = std::ranges::count_if(ids, is_spare); spare > 0 && !frames.empty()) {
      const std::string fault = fmt::format(
          "its scans must have the names of the main LiDAR's, such as {}, but {} do "
          "not, such as {}",
          Quoted(frames[0]), spare, Quoted(*std::ranges::find_if(ids, is_spare)));
      if (spare == std::ssize(ids)) throw InputError(own, fault);
      reporter.Warn(own.string() + ": " + fault);
    }
    lidars.push_back({mount, std::move(scans)});
  }
  if (!std::filesystem::is_directory(folder)) return lidars;
  for (const std::filesystem::directory_entry& entry : ListFolder(folder)) {
    const std::string name = entry.path().filename();
    if (!entry.is_directory() || !SuitsFolder(name) ||
        std::ranges::count(mounts, name, &LidarMount::name) > 0)
      continue;
    reporter.Warn(
        fmt::format("{} is not used, since no rig.toml has a main_from_lidar under [lidars.{}]",
                    entry.path().string(), name));
  }
  return lidars;
}

}  // namespace frustum
