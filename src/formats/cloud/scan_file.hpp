#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "core/reporter.hpp"
#include "core/sweep.hpp"
#include "formats/cloud/scan_format.hpp"
#include "frustum/scan.hpp"
#include "io/files.hpp"

namespace frustum {

/// Files that are scans wherever they lie, by preference.
inline const Extensions kScanExtensions{".bin", ".pcd", ".ply"};
/// Files that are scans where there are none of the first kind.
inline const Extensions kOtherScanExtensions{".npy", ".las", ".laz", ".xyz", ".asc", ".csv"};
/// Both kinds, and text files, which are scans only in a folder of scans.
inline const Extensions kAnyScanExtensions{".bin", ".pcd", ".ply", ".npy", ".las",
                                           ".laz", ".xyz", ".asc", ".csv", ".txt"};
inline constexpr const char* kScanKinds = ".bin, .pcd, .ply, .npy, .las, .csv or .xyz";

struct StoredCloud;

/// Reads the scans of one data set, with one scale for their intensities.
class ScanReader {
 public:
  /// Chooses the scale from `samples`, unless the format has one, and says which it is.
  ScanReader(ScanFormat format, std::span<const std::filesystem::path> samples, Reporter& reporter);

  /// The extension tells the format, and any that is not known is taken for `.bin`. Refuses a scan
  /// whose values show that a guess is wrong for it, and names the flag.
  Sweep Read(const std::filesystem::path& path) const;

  const ScanFormat& Format() const { return format_; }
  /// A text that changes whenever the way of reading does.
  std::string Stamp() const;

 private:
  void ScaleIntensities(const std::filesystem::path& path, StoredCloud& stored) const;

  ScanFormat format_;
  std::map<int, double> scales_;  // By StoredCloud::type_max.
};

/// Reads a scan that is a data set by itself.
Scan ReadScan(const std::filesystem::path& path, const ScanFormat& format = {});

/// Whether so many are far above 1 that their scale must be another.
bool ExceedScale(std::span<const float> intensities);

/// Writes four floats a point or, to a `.pcd` file, three floats and an 8-bit intensity, with
/// a float for each of any `times`.
void WriteScan(const std::filesystem::path& path, const Scan& cloud,
               std::span<const double> times = {});

/// Tells a scan from others by its points' recorded places and order, whatever file it was read
/// from.
std::string ScanChecksum(const Scan& cloud);

}  // namespace frustum
