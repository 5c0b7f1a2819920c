#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/reporter.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "sim/dataset.hpp"
#include "sim/simulator.hpp"

namespace frustum {

namespace fs = std::filesystem;

/// A fresh folder, with a space and an accent in its name, that is removed afterwards.
class TempFolder {
 public:
  TempFolder() {
    std::string pattern = fs::temp_directory_path() / "frustum tést XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) throw Error("cannot create " + pattern);
    path_ = pattern;
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& Path() const { return path_; }
  fs::path operator/(const std::string& name) const { return path_ / name; }
  fs::path Write(const std::string& name, std::string_view bytes) const {
    WriteFile(path_ / name, bytes);
    return path_ / name;
  }

 private:
  fs::path path_;
};

/// Keeps notes and warnings, one a line.
class RecordingReporter : public Reporter {
 public:
  void Note(std::string_view message) override { (text += message) += '\n'; }
  void Warn(std::string_view message) override { Note(message); }
  std::string text;
};

inline std::string Bytes(const fs::path& path) { return ReadFile(path, SIZE_MAX); }

/// Matches a function that throws `Exception` with `text` in its message.
template <typename Exception = InputError>
auto Fails(const std::string& text) {
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(text));
}

/// A rig of a quarter of KITTI's pixels and beams, for scenes that are quick to make.
inline SimulationOptions QuickSimulation(std::uint64_t seed = 1) {
  SimulationOptions options{.seed = seed, .camera_view_only = true};
  options.rig.lidar.beams = 32;
  options.rig.lidar.azimuth_steps = 1000;
  options.rig.camera = {
      .width = 480, .height = 190, .focal_length = {400, 400}, .principal_point = {240, 85}};
  return options;
}

/// Writes simulated scenes, of which the last quarter is for validation.
inline fs::path WriteScenes(const fs::path& folder, std::size_t count, std::uint64_t seed = 1) {
  Reporter silent;
  WriteSimulatedDataset(folder, {QuickSimulation(seed), count, 0.25}, silent);
  return folder;
}

}  // namespace frustum
