#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <highfive/highfive.hpp>

#include "core/classes.hpp"
#include "formats/cloud/scan_file.hpp"
#include "frustum/error.hpp"
#include "train/samples/store.hpp"
#include "train/samples/table_reading.hpp"

namespace frustum {
namespace {

using namespace store_layout;

StoreHeader ReadHeader(const HighFive::File& file) {
  StoreHeader header{ReadAttribute<std::vector<std::string>>(file, "classes"),
                     ReadAttribute<double>(file, "near_clip")};
  CheckClasses(header.classes);
  return header;
}

std::vector<ObjectRecord> ReadObjects(const HighFive::File& file) {
  const std::size_t count = ReadCount(file, "object_count");
  const auto classes = ReadColumn(file, kObjectClass, count);
  const auto inside_counts = ReadColumn(file, kObjectInsideCount, count);
  const auto angles = ReadColumn(file, kObjectAngle, count);
  const auto ray_steps = ReadColumn(file, kObjectRayStep, count);
  const auto boxes2d = ReadColumn(file, kObjectBox2d, count);
  const auto bounds = ReadColumn(file, kObjectImageBounds, count);
  const auto boxes3d = ReadColumn(file, kObjectBox3d, count);
  std::vector<ObjectRecord> objects(count);
  for (std::size_t i = 0; i < count; ++i) {
    objects[i] = {classes[i],
                  inside_counts[i],
                  angles[i],
                  ray_steps[i],
                  Box2dOf(&boxes2d[4 * i]),
                  Box2dOf(&bounds[4 * i]),
                  Box3dOf(&boxes3d[7 * i])};
  }
  return objects;
}

void ReadWindows(const HighFive::File& file, std::vector<ObjectRecord>& objects) {
  const auto projections = ReadColumn(file, kObjectProjection, objects.size());
  const auto cut_sides = ReadColumn(file, kObjectCutSides, objects.size());
  for (std::size_t i = 0; i < objects.size(); ++i) {
    BoxWindow& window = objects[i].window;
    window.offsets_from_frustum = ProjectionRows::Map(&projections[12 * i]);
    std::copy_n(&cut_sides[4 * i], 4, window.is_cut.begin());
  }
}

template <typename Values>
bool AreFinite(const Values& values) {
  return std::ranges::all_of(values, [](auto value) { return std::isfinite(value); });
}

}  // namespace

struct Store::Points {
  Points() = default;
  Points(const Points&) = delete;
  Points& operator=(const Points&) = delete;
  ~Points() { Close(); }

  void Close() {
    const auto lock = LockHdf5();
    channels.reset();
    foreground.reset();
  }

  // Rows `first` to `first + count`, from the file while it is open and then from memory.
  void Read(std::size_t first, std::size_t count, TrainingObject& out) const {
    out.points.resize(count);
    out.foreground.resize(count);
    if (!channels) {
      std::ranges::copy(std::span(all.points).subspan(first, count), out.points.begin());
      std::ranges::copy(std::span(all.foreground).subspan(first, count), out.foreground.begin());
    } else if (count > 0) {
      const auto lock = LockHdf5();
      channels->select({first, 0}, {count, kNumChannels}).read_raw(out.points[0].data());
      foreground->select({first}, {count}).read_raw(out.foreground.data());
    }
  }

  // HDF5 tests a chunk's checksum when it reads it. That is not to wait until training needs it.
  void Verify(std::size_t count) const {
    if (H5Pget_nfilters(channels->getCreatePropertyList().getId()) == 0) return;
    constexpr std::size_t kBlock = std::size_t{1} << 18;
    TrainingObject block;
    for (std::size_t first = 0; first < count; first += kBlock) {
      Read(first, std::min(kBlock, count - first), block);
    }
  }

  std::unique_ptr<HighFive::DataSet> channels;
  std::unique_ptr<HighFive::DataSet> foreground;
  TrainingObject all;
};

Store::Store(const std::filesystem::path& path, std::size_t memory_budget)
    : path_(path), points_(std::make_unique<Points>()) {
  ReadTables(path, kFormat, kVersion,
             [&](const HighFive::File& file) { Load(file, memory_budget); });
}

Store::~Store() = default;

void Store::Load(const HighFive::File& file, std::size_t memory_budget) {
  header_ = ReadHeader(file);
  scenes_ = ReadScenes(file);
  objects_ = ReadObjects(file);
  has_windows_ = ReadAttribute<int>(file, "version") >= 2;
  if (has_windows_) ReadWindows(file, objects_);
  object_scenes_ = ReadColumn(file, kObjectScene, objects_.size());
  offsets_ = ReadColumn(file, kObjectOffset, objects_.size() + 1);

  const std::size_t count = ReadCount(file, "point_count");
  CheckObjects(count);
  points_->channels = std::make_unique<HighFive::DataSet>(OpenColumn(file, kPointChannels, count));
  points_->foreground =
      std::make_unique<HighFive::DataSet>(OpenColumn(file, kPointForeground, count));
  if (count * (sizeof(FrustumPoint) + 1) <= memory_budget) {
    points_->Read(0, count, points_->all);
    points_->Close();
  } else {
    points_->Verify(count);
  }
}

void Store::CheckObjects(std::size_t point_count) const {
  for (std::size_t i = 0; i < objects_.size(); ++i) {
    const auto require = [i](bool holds, std::string_view fault) {
      if (!holds) throw Error(fmt::format("object {} has {}", i, fault));
    };
    const ObjectRecord& object = objects_[i];
    const std::size_t count = offsets_[i + 1] - offsets_[i];
    require(object_scenes_[i] < scenes_.size(), "a scene out of range");
    require(static_cast<std::size_t>(object.class_index) < header_.classes.size(),
            "a class out of range");
    require(offsets_[i] < offsets_[i + 1] && offsets_[i + 1] <= point_count &&
                count <= kMaxPointsPerScan && object.inside_count >= 1 &&
                object.inside_count <= count,
            "points out of range");
    require(AreFinite(RowOf(object.box)) && object.box.Size().minCoeff() > 0, "a bad 3D box");
    require(AreFinite(RowOf(object.image_bounds)) &&
                object.window.offsets_from_frustum.allFinite() &&
                AreFinite(std::array{object.angle, object.ray_step}),
            "a bad frustum");
  }
}

TrainingObject Store::Read(std::size_t object) const {
  const auto fail = [&](std::string_view cause) {
    return InputError(path_, fmt::format("object {}, of scene {}: {}", object,
                                         scenes_[SceneOf(object)].id, cause));
  };
  TrainingObject out{.record = objects_.at(object)};
  try {
    points_->Read(offsets_[object], offsets_[object + 1] - offsets_[object], out);
  } catch (const HighFive::Exception& error) {
    throw fail(error.what());
  }
  // Zero times a number is zero unless the number is not finite, and a sum is vectorised.
  if ((Eigen::ArrayXf::Map(out.points[0].data(), std::ssize(out.points) * kNumChannels) * 0)
          .sum() != 0) {
    throw fail("a point is not finite");
  }
  // Adding one turns kIgnoreLabel into 0.
  const auto shifted = [](std::uint8_t flag) { return static_cast<std::uint8_t>(flag + 1); };
  if (shifted(std::ranges::max(out.foreground, {}, shifted)) > 2) {
    throw fail("a foreground flag is neither 0 nor 1, nor 255 for a point to ignore");
  }
  if (!has_windows_) out.record.window = EstimateWindow(out);
  return out;
}

}  // namespace frustum
