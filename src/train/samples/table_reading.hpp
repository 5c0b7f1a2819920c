#pragma once

#include <fmt/format.h>
#include <highfive/highfive.hpp>

#include "frustum/error.hpp"
#include "train/samples/store.hpp"
#include "train/samples/store_layout.hpp"
#include "train/samples/string_heap.hpp"

// Reading the tables of a store, of either kind.

namespace frustum::store_layout {

template <typename Value>
Value ReadAttribute(const HighFive::File& file, const char* name) {
  if (!file.hasAttribute(name)) throw Error(fmt::format("it has no attribute '{}'", name));
  return file.getAttribute(name).read<Value>();
}

// A file can declare any size, and reads as zeros where nothing is stored. Rows take 12 bytes or
// more, so this allows for a store that was repacked with compression.
inline std::size_t ReadCount(const HighFive::File& file, const char* name) {
  const auto count = ReadAttribute<std::size_t>(file, name);
  if (count > file.getFileSize()) {
    throw Error(fmt::format("its {} of {} is more than the file can hold", name, count));
  }
  return count;
}

template <typename Value>
HighFive::DataSet OpenColumn(const HighFive::File& file, Column<Value> column, std::size_t rows) {
  HighFive::DataSetAccessProps access;
  access.add(HighFive::Caching(1, 0));  // Objects are read at random, and are smaller than chunks.
  HighFive::DataSet dataset = file.getDataSet(column.name, access);
  const auto shape = column.width == 1 ? std::vector{rows} : std::vector{rows, column.width};
  if (dataset.getDimensions() != shape) {
    throw Error(fmt::format("{} does not have {} rows of {}", column.name, rows, column.width));
  }
  return dataset;
}

template <typename Value>
std::vector<Value> ReadColumn(const HighFive::File& file, Column<Value> column, std::size_t rows) {
  const HighFive::DataSet dataset = OpenColumn(file, column, rows);
  std::vector<Value> values(rows * column.width);
  if (rows == 0) return values;
  if constexpr (std::is_same_v<Value, std::string>) {
    dataset.read(values);
  } else {
    dataset.read_raw(values.data());
  }
  return values;
}

inline std::vector<SceneRecord> ReadScenes(const HighFive::File& file) {
  const std::size_t count = ReadCount(file, "scene_count");
  const auto ids = ReadColumn(file, kSceneId, count);
  const auto for_training = ReadColumn(file, kSceneForTraining, count);
  const auto for_validation = ReadColumn(file, kSceneForValidation, count);
  const auto fingerprints = ReadColumn(file, kSceneFingerprint, count);
  std::vector<SceneRecord> scenes(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (ids[i].empty()) throw Error(fmt::format("it is damaged: scene {} has no id", i));
    scenes[i] = {ids[i], for_training[i] != 0, for_validation[i] != 0, fingerprints[i]};
  }
  return scenes;
}

/// Calls `read` with a finished store of that format, and names the file in every failure.
void ReadTables(const std::filesystem::path& path, std::string_view format, int newest,
                const auto& read) {
  if (!std::filesystem::is_regular_file(path)) throw InputError(path, "no such file");
  try {
    const auto lock = LockHdf5();
    const HighFive::File file(path.string(), HighFive::File::ReadOnly, WithoutLocking());
    CheckStringHeaps(path);
    if (const auto found = ReadAttribute<std::string>(file, "format"); found != format) {
      if (found == kScanFormat) throw Error("it holds whole scans, which only --proposer takes");
      throw Error(found == kFormat ? "it holds frustums, but the proposer needs the whole scans "
                                     "that 'frustum prepare --scans' stores"
                                   : "it is of another format");
    }
    if (const int version = ReadAttribute<int>(file, "version"); version < 1 || version > newest) {
      throw Error(
          fmt::format("it has version {}, and this release reads up to {}", version, newest));
    }
    if (!file.hasAttribute("complete")) throw Error("its writing was never finished");
    read(file);
  } catch (const HighFive::Exception& error) {
    throw InputError(path,
                     fmt::format("is not a whole HDF5 store, or is damaged: {}", error.what()));
  } catch (const Error& error) {
    throw InputError(path, fmt::format("is not a usable frustum store: {}", error.what()));
  }
}

}  // namespace frustum::store_layout
