#include <cerrno>
#include <system_error>

#include <fmt/format.h>
#include <highfive/highfive.hpp>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "train/samples/store.hpp"
#include "train/samples/store_layout.hpp"

namespace frustum {
namespace {

using namespace store_layout;

constexpr std::size_t kTableChunkRows = 1024;
constexpr std::size_t kPointChunkRows = 2048;  // A chunk is read whole, for its checksum.

// Appends rows to a dataset, a whole chunk or more at a time.
template <typename Value>
class ColumnWriter {
 public:
  ColumnWriter(HighFive::File& file, Column<Value> column, std::size_t chunk_rows = kTableChunkRows)
      : width_(column.width), chunk_rows_(chunk_rows), dataset_(Create(file, column.name)) {}

  void Append(std::span<const Value> values) {
    pending_.insert(pending_.end(), values.begin(), values.end());
    Write(pending_.size() / width_ / chunk_rows_ * chunk_rows_);
  }
  void Append(const Value& value) { Append(std::span(&value, 1)); }
  void Flush() { Write(pending_.size() / width_); }
  std::size_t Rows() const { return written_rows_ + pending_.size() / width_; }

 private:
  static std::vector<std::size_t> Pair(std::size_t rows, std::size_t columns, std::size_t width) {
    return width == 1 ? std::vector{rows} : std::vector{rows, columns};
  }
  std::vector<std::size_t> Shape(std::size_t rows) const { return Pair(rows, width_, width_); }

  HighFive::DataSet Create(HighFive::File& file, const char* name) const {
    HighFive::DataSetCreateProps create;
    const std::vector<std::size_t> chunk = Shape(chunk_rows_);
    create.add(HighFive::Chunking(std::vector<hsize_t>(chunk.begin(), chunk.end())));
    H5Pset_obj_track_times(create.getId(), false);
    // HDF5's own checksum, which other tools keep right when they edit. Strings can have none.
    if constexpr (!std::is_same_v<Value, std::string>) H5Pset_fletcher32(create.getId());
    HighFive::DataSetAccessProps access;
    access.add(HighFive::Caching(1, 0));  // Whole chunks go straight to the file.
    const HighFive::DataSpace space(Shape(0), Shape(HighFive::DataSpace::UNLIMITED));
    return file.createDataSet<Value>(name, space, create, access);
  }

  void Write(std::size_t rows) {
    if (rows == 0) return;
    const auto end = pending_.begin() + static_cast<std::ptrdiff_t>(rows * width_);
    dataset_.resize(Shape(written_rows_ + rows));
    HighFive::Selection selection = dataset_.select(Pair(written_rows_, 0, width_), Shape(rows));
    if constexpr (std::is_same_v<Value, std::string>) {
      selection.write(std::vector(pending_.begin(), end));
    } else {
      selection.write_raw(pending_.data());
    }
    pending_.erase(pending_.begin(), end);
    written_rows_ += rows;
  }

  std::size_t width_;
  std::size_t chunk_rows_;
  HighFive::DataSet dataset_;
  std::vector<Value> pending_;
  std::size_t written_rows_ = 0;
};

HighFive::File CreateFile(const std::filesystem::path& path) {
  auto create = HighFive::FileCreateProps::Empty();
  H5Pset_obj_track_times(create.getId(), false);
  HighFive::FileAccessProps access = WithoutLocking();
  access.add(HighFive::FileVersionBounds(H5F_LIBVER_V110, H5F_LIBVER_V110));
  HighFive::File file(path.string(), HighFive::File::Truncate, create, access);

  auto untimed = HighFive::GroupCreateProps::Empty();
  H5Pset_obj_track_times(untimed.getId(), false);
  for (const char* group : {"scenes", "objects", "points"}) file.createGroup(group, untimed);
  return file;
}

struct Tables {
  HighFive::File file;
  ColumnWriter<std::string> scene_id{file, kSceneId};
  ColumnWriter<std::uint8_t> for_training{file, kSceneForTraining};
  ColumnWriter<std::uint8_t> for_validation{file, kSceneForValidation};
  ColumnWriter<std::uint64_t> fingerprint{file, kSceneFingerprint};
  ColumnWriter<std::uint64_t> scene{file, kObjectScene};
  ColumnWriter<std::int32_t> class_index{file, kObjectClass};
  ColumnWriter<std::uint64_t> offset{file, kObjectOffset};
  ColumnWriter<std::uint64_t> inside_count{file, kObjectInsideCount};
  ColumnWriter<double> angle{file, kObjectAngle};
  ColumnWriter<double> ray_step{file, kObjectRayStep};
  ColumnWriter<double> box2d{file, kObjectBox2d};
  ColumnWriter<double> image_bounds{file, kObjectImageBounds};
  ColumnWriter<double> box3d{file, kObjectBox3d};
  ColumnWriter<double> projection{file, kObjectProjection};
  ColumnWriter<std::uint8_t> cut_sides{file, kObjectCutSides};
  ColumnWriter<float> channels{file, kPointChannels, kPointChunkRows};
  ColumnWriter<std::uint8_t> foreground{file, kPointForeground, kPointChunkRows};

  void AddObject(const TrainingObject& object) {
    const ObjectRecord& record = object.record;
    scene.Append(scene_id.Rows());
    class_index.Append(record.class_index);
    offset.Append(channels.Rows());
    inside_count.Append(record.inside_count);
    angle.Append(record.angle);
    ray_step.Append(record.ray_step);
    box2d.Append(RowOf(record.box2d));
    image_bounds.Append(RowOf(record.image_bounds));
    box3d.Append(RowOf(record.box));
    projection.Append(RowOf(record.window.offsets_from_frustum));
    for (const bool is_cut : record.window.is_cut) cut_sides.Append(is_cut);
    channels.Append({reinterpret_cast<const float*>(object.points.data()),
                     object.points.size() * kNumChannels});
    foreground.Append(object.foreground);
  }

  void AddScene(const SceneRecord& record) {
    scene_id.Append(record.id);
    for_training.Append(record.for_training);
    for_validation.Append(record.for_validation);
    fingerprint.Append(record.fingerprint);
  }

  void Complete() {
    offset.Append(channels.Rows());
    const auto flush = [](auto&... columns) { (columns.Flush(), ...); };
    flush(scene_id, for_training, for_validation, fingerprint, scene, class_index, offset,
          inside_count, angle, ray_step, box2d, image_bounds, box3d, projection, cut_sides,
          channels, foreground);
    file.createAttribute("scene_count", scene_id.Rows());
    file.createAttribute("object_count", scene.Rows());
    file.createAttribute("point_count", channels.Rows());
    file.createAttribute("complete", 1);
    file.flush();
  }
};

}  // namespace

struct StoreWriter::State {
  explicit State(const std::filesystem::path& target_path)
      : path(target_path), target(target_path) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    const auto lock = LockHdf5();
    tables.reset();
  }

  template <typename Action>
  void Guarded(const Action& action) {
    const auto lock = LockHdf5();
    try {
      errno = 0;
      action();
    } catch (const HighFive::Exception& error) {
      const std::string cause = errno != 0 ? std::generic_category().message(errno) : error.what();
      throw Error(fmt::format("{}: cannot write: {}", path.string(), cause));
    }
  }

  std::filesystem::path path;
  AtomicFile target;
  std::unique_ptr<Tables> tables;
};

StoreWriter::StoreWriter(const std::filesystem::path& path, const StoreHeader& header)
    : state_(std::make_unique<State>(path)) {
  RemoveAbandonedTemporaries(path);
  state_->Guarded([&] {
    state_->tables = std::make_unique<Tables>(Tables{CreateFile(state_->target.TemporaryPath())});
    HighFive::File& file = state_->tables->file;
    file.createAttribute("format", std::string(kFormat));
    file.createAttribute("version", kVersion);
    file.createAttribute("classes", header.classes);
    file.createAttribute("channels",
                         std::vector<std::string>(kChannelNames.begin(), kChannelNames.end()));
    file.createAttribute("near_clip", header.near_clip);
    file.createAttribute("margin", kFrustumMargin);
  });
}

StoreWriter::~StoreWriter() = default;

void StoreWriter::Add(const SceneRecord& scene, std::span<const TrainingObject> objects) {
  state_->Guarded([&] {
    for (const TrainingObject& object : objects) state_->tables->AddObject(object);
    state_->tables->AddScene(scene);
  });
}

void StoreWriter::Finish() {
  state_->Guarded([&] {
    state_->tables->Complete();
    // A full disk may show only on closing, which HighFive's destructor would not report.
    const hid_t file = state_->tables->file.getId();
    H5Iinc_ref(file);
    state_->tables.reset();
    if (H5Fclose(file) < 0) throw HighFive::FileException("closing failed");
  });
  state_->target.Commit(Durability::kSynced);
}

}  // namespace frustum
