#pragma once

#include <cerrno>
#include <system_error>

#include <fmt/format.h>
#include <highfive/highfive.hpp>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "train/samples/store.hpp"
#include "train/samples/store_layout.hpp"

// Writing the tables of a store, of either kind.

namespace frustum::store_layout {

inline constexpr std::size_t kTableChunkRows = 1024;
inline constexpr std::size_t kPointChunkRows = 2048;  // A chunk is read whole, for its checksum.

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

inline HighFive::File CreateFile(const std::filesystem::path& path) {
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

void Flush(auto&... columns) { (columns.Flush(), ...); }

class SceneColumns {
 public:
  explicit SceneColumns(HighFive::File& file)
      : id_(file, kSceneId),
        for_training_(file, kSceneForTraining),
        for_validation_(file, kSceneForValidation),
        fingerprint_(file, kSceneFingerprint) {}

  void Append(const SceneRecord& record) {
    id_.Append(record.id);
    for_training_.Append(record.for_training);
    for_validation_.Append(record.for_validation);
    fingerprint_.Append(record.fingerprint);
  }
  std::size_t Rows() const { return id_.Rows(); }
  void Complete(HighFive::File& file) {
    Flush(id_, for_training_, for_validation_, fingerprint_);
    file.createAttribute("scene_count", Rows());
  }

 private:
  ColumnWriter<std::string> id_;
  ColumnWriter<std::uint8_t> for_training_;
  ColumnWriter<std::uint8_t> for_validation_;
  ColumnWriter<std::uint64_t> fingerprint_;
};

/// A file that appears only when Finish() succeeds. `Tables` has a `file`, and Complete().
template <typename Tables>
class TableFile {
 public:
  TableFile(const std::filesystem::path& path, const std::string& format, int version)
      : path_(path), target_(path) {
    RemoveAbandonedTemporaries(path);
    Guarded([&] {
      auto tables = std::make_unique<Tables>(Tables{CreateFile(target_.TemporaryPath())});
      tables->file.createAttribute("format", format);
      tables->file.createAttribute("version", version);
      tables_ = std::move(tables);
    });
  }
  TableFile(const TableFile&) = delete;
  TableFile& operator=(const TableFile&) = delete;
  ~TableFile() {
    const auto lock = LockHdf5();
    tables_.reset();
  }

  void Write(const auto& action) {
    Guarded([&] { action(*tables_); });
  }

  void Finish() {
    Guarded([&] {
      tables_->Complete();
      tables_->file.createAttribute("complete", 1);
      tables_->file.flush();
      // A full disk may show only on closing, which HighFive's destructor would not report.
      const hid_t file = tables_->file.getId();
      H5Iinc_ref(file);
      tables_.reset();
      if (H5Fclose(file) < 0) throw HighFive::FileException("closing failed");
    });
    target_.Commit(Durability::kSynced);
  }

 private:
  void Guarded(const auto& action) {
    const auto lock = LockHdf5();
    try {
      errno = 0;
      action();
    } catch (const HighFive::Exception& error) {
      const std::string cause = errno != 0 ? std::generic_category().message(errno) : error.what();
      throw Error(fmt::format("{}: cannot write: {}", path_.string(), cause));
    }
  }

  std::filesystem::path path_;
  AtomicFile target_;
  std::unique_ptr<Tables> tables_;
};

}  // namespace frustum::store_layout
