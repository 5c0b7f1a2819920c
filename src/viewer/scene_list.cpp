#include "viewer/scene_list.hpp"

#include "frustum/error.hpp"
#include "io/files.hpp"

namespace frustum::viewer {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> ScansIn(const fs::path& folder) {
  std::vector<fs::path> scans;
  for (const fs::directory_entry& entry : ListFolder(folder)) {
    if (std::error_code ignored; IsScanName(entry) && !entry.is_directory(ignored)) {
      scans.push_back(entry);
    }
  }
  return scans;
}

SceneList BareScans(const std::vector<fs::path>& scans, const InputError& why) {
  SceneList list{.why_no_dataset = why.what()};
  for (const fs::path& scan : scans) {
    list.scans[list.ids.emplace_back(scan.filename().string())] = scan;
  }
  return list;
}

SceneList OpenDataset(const fs::path& path, const DatasetOptions& options) {
  auto dataset = std::make_unique<Dataset>(path, options, Needs::kScans);
  return {.ids = dataset->ScanIds(), .dataset = std::move(dataset)};
}

const fs::path& ScanFolder(const SceneList& list) {
  return list.dataset->Index().Recordings()[0].recording.scans;
}

// The scenes of the data set around `scan` that are in the same sequence.
SceneList OpenSequenceOf(const fs::path& scan, DatasetOptions options) {
  const SceneList one = OpenDataset(scan, options);
  options.scan_dir = ScanFolder(one);
  SceneList list = OpenDataset(one.dataset->Root(), options);
  std::erase_if(list.ids,
                [&](const std::string& id) { return SequenceOf(id) != SequenceOf(one.ids.at(0)); });
  return list;
}

SceneList OpenFolder(const fs::path& folder, const DatasetOptions& options) {
  const std::vector<fs::path> scans = ScansIn(folder);
  try {
    SceneList list = OpenDataset(folder, options);
    // The images that go with a folder of scans may be beside it.
    if (scans.empty() || !fs::equivalent(ScanFolder(list), folder)) return list;
  } catch (const InputError&) {
    if (scans.empty()) throw;
  }
  try {
    return OpenSequenceOf(scans[0], options);
  } catch (const InputError& error) {
    return BareScans(scans, error);
  }
}

}  // namespace

bool IsScanName(const fs::path& path) { return HasExtension(path, kScanExtensions); }

PointCloud ReadBareScan(const fs::path& path, const ScanFormat& format) {
  try {
    return ReadScan(path, format);
  } catch (const InputError&) {
    for (const double intensity_max : {255.0, 65'535.0}) {
      try {
        return ReadScan(path, {format.point_width, intensity_max});
      } catch (const InputError&) {
        continue;
      }
    }
    throw;
  }
}

SceneList OpenSceneList(const fs::path& path, const DatasetOptions& options) {
  if (!fs::exists(path)) throw InputError(path, "no such file or folder");
  if (fs::is_directory(path)) return OpenFolder(path, options);
  if (!IsScanName(path))
    throw InputError(path, "is neither a folder nor a .bin, .pcd or .ply scan");
  try {
    SceneList list = OpenDataset(path, options);
    list.scans[list.ids.at(0)] = path;
    return list;
  } catch (const InputError& error) {
    return BareScans({path}, error);
  }
}

}  // namespace frustum::viewer
