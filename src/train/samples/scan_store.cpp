#include "train/samples/scan_store.hpp"

#include <algorithm>

#include "core/ordered_map.hpp"
#include "core/upright.hpp"
#include "formats/cloud/scan_file.hpp"
#include "train/samples/table_reading.hpp"
#include "train/samples/table_writing.hpp"
#include "train/samples/upright_scan.hpp"

namespace frustum {
namespace {

using namespace store_layout;

constexpr Column<std::uint64_t> kScanOffset{"scenes/offset"};
constexpr Column<std::string> kObjectClassName{"objects/class_name"};
constexpr Column<double> kObjectBox{"objects/box", 7};
constexpr Column<float> kPointPlace{"points/xyz", 3};

struct ScanTables {
  HighFive::File file;
  SceneColumns scenes{file};
  ColumnWriter<std::uint64_t> offset{file, kScanOffset};
  ColumnWriter<std::uint64_t> scene{file, kObjectScene};
  ColumnWriter<std::string> class_name{file, kObjectClassName};
  ColumnWriter<double> box{file, kObjectBox};
  ColumnWriter<float> places{file, kPointPlace, kPointChunkRows};

  void Add(const SceneRecord& record, const LabelledScan& scan) {
    for (const FrameObject& object : scan.objects) {
      scene.Append(scenes.Rows());
      class_name.Append(object.class_name);
      box.Append({object.box.center.data(), 3});
      box.Append({object.box.size.data(), 3});
      box.Append(object.box.Yaw());
    }
    offset.Append(places.Rows());
    places.Append({reinterpret_cast<const float*>(scan.points.data()), 3 * scan.points.size()});
    scenes.Append(record);
  }

  void Complete() {
    offset.Append(places.Rows());
    Flush(offset, scene, class_name, box, places);
    scenes.Complete(file);
    file.createAttribute("object_count", scene.Rows());
    file.createAttribute("point_count", places.Rows());
  }
};

}  // namespace

ScanStoreSummary PrepareScanStore(std::span<const RecordedScene> tasks,
                                  const std::filesystem::path& path, Reporter& reporter) {
  TableFile<ScanTables> file(path, kScanFormat, kScanVersion);
  ScanStoreSummary summary;
  std::size_t done = 0;
  OrderedMap(
      "Preparing scans", reporter, tasks.size(),
      [&](std::size_t k) { return TryUprightScan(tasks[k].source, tasks[k].record.id); },
      [&](const ScanReading& reading) {
        SceneRecord record = tasks[done++].record;
        if (reading.fault) {
          reporter.WarnSkipped(summary.skipped.emplace_back(record.id, *reading.fault));
          return;
        }
        record.fingerprint = reading.fingerprint;
        file.Write([&](ScanTables& tables) { tables.Add(record, reading.scan); });
        ++summary.scenes;
        for (const FrameObject& object : reading.scan.objects) ++summary.objects[object.class_name];
      });
  if (summary.objects.empty())
    throw Error(fmt::format("the {} scenes that could be read hold no object", summary.scenes));
  file.Finish();
  return summary;
}

struct ScanStore::Points {
  explicit Points(HighFive::DataSet column) : places(std::move(column)) {}
  Points(const Points&) = delete;
  Points& operator=(const Points&) = delete;
  ~Points() {
    const auto lock = LockHdf5();
    places.reset();
  }

  std::optional<HighFive::DataSet> places;
};

ScanStore::ScanStore(const std::filesystem::path& path) {
  ReadTables(path, kScanFormat, kScanVersion, [&](const HighFive::File& file) { Load(file); });
}

ScanStore::~ScanStore() = default;

void ScanStore::Load(const HighFive::File& file) {
  scenes_ = ReadScenes(file);
  offsets_ = ReadColumn(file, kScanOffset, scenes_.size() + 1);
  objects_.resize(scenes_.size());
  const std::size_t count = ReadCount(file, "object_count");
  const auto scenes = ReadColumn(file, kObjectScene, count);
  const auto names = ReadColumn(file, kObjectClassName, count);
  const auto boxes = ReadColumn(file, kObjectBox, count);
  for (std::size_t k = 0; k < count; ++k) {
    const Eigen::Map<const Eigen::Vector<double, 7>> row(&boxes[7 * k]);
    if (scenes[k] >= scenes_.size() || names[k].empty() || !row.allFinite() ||
        row.segment<3>(3).minCoeff() <= 0)
      throw Error(fmt::format("object {} has a bad scene, class or box", k));
    objects_[scenes[k]].push_back(
        {.class_name = names[k], .box = {row.head<3>(), row.segment<3>(3), YawAxes(row[6])}});
  }
  const std::size_t points = ReadCount(file, "point_count");
  points_ = std::make_unique<Points>(OpenColumn(file, kPointPlace, points));
  for (std::size_t k = 0; k < scenes_.size(); ++k) {
    if (offsets_[k + 1] > points || offsets_[k + 1] - offsets_[k] > kMaxPointsPerScan)
      throw Error(fmt::format("scene {} has points out of range", scenes_[k].id));
    // HDF5 tests a chunk's checksum when it reads it. That is not to wait until training needs it.
    if (!std::ranges::all_of(Read(k).points, [](const auto& point) { return point.allFinite(); }))
      throw Error(fmt::format("scene {} has a point that is not finite", scenes_[k].id));
  }
}

LabelledScan ScanStore::Read(std::size_t scene) const {
  LabelledScan scan{.objects = objects_.at(scene)};
  scan.points.resize(offsets_[scene + 1] - offsets_[scene]);
  if (scan.points.empty() || !points_->places) return scan;
  const auto lock = LockHdf5();
  points_->places->select({offsets_[scene], 0}, {scan.points.size(), 3})
      .read_raw(scan.points[0].data());
  return scan;
}

}  // namespace frustum
