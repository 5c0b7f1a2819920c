#include "formats/cloud/scan_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/cloud/point_times.hpp"
#include "formats/cloud/scan_readers.hpp"
#include "io/checksum.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

StoredCloud ReadStoredScan(const fs::path& path, const ScanFormat& format) {
  if (HasExtension(path, {".pcd", ".ply"})) return ReadCloudFile(path, format);
  if (HasExtension(path, {".npy"})) return ReadNpyScan(path, format);
  if (HasExtension(path, {".las", ".laz"})) return ReadLasScan(path, format);
  if (HasExtension(path, {".csv", ".xyz", ".asc", ".txt"})) return ReadTextScan(path, format);
  return ReadBinScan(path, format);
}

float LargestOf(std::span<const float> intensities) {
  float largest = 0;
  for (const float value : intensities) {
    if (std::isfinite(value)) largest = std::max(largest, value);
  }
  return largest;
}

bool IsFraction(float value) { return value > std::floor(value); }

// The scale that one scan suggests. Unset if it has no intensity above zero.
std::optional<double> SuggestedScale(const StoredCloud& stored) {
  const std::vector<float>& values = stored.cloud.intensities;
  const float largest = LargestOf(values);
  if (largest == 0) return std::nullopt;
  if (stored.type_max > 0 && stored.type_max <= 255) return stored.type_max;
  if (stored.type_max == 0 && !ExceedScale(values) &&
      (largest <= 1 || std::ranges::any_of(values, IsFraction))) {
    return 1;
  }
  for (const float scale : {255.0F, 4095.0F}) {
    const auto is_above = [scale](float value) { return value > scale + 1; };
    if (std::ranges::count_if(values, is_above) * 100 <= std::ssize(values)) return scale;
  }
  return stored.type_max > 0 ? stored.type_max : 65'535;
}

void Divide(Scan& cloud, double scale) {
  if (scale == 1) return;
  for (float& intensity : cloud.intensities) intensity /= static_cast<float>(scale);
}

std::string ScaleNote(const StoredCloud& stored, double scale, bool is_given) {
  const std::string field = Lowered(stored.intensity_field);
  const bool is_usual = field.empty() || field == "intensity";
  if (is_usual && (is_given || scale == 1)) return "";
  return fmt::format(
      "Intensities are {}divided by {}{}",
      is_usual ? "" : fmt::format("from the field {}, ", Quoted(stored.intensity_field)), scale,
      is_given ? "" : "; --intensity-max sets another scale");
}

}  // namespace

ScanReader::ScanReader(ScanFormat format, std::span<const fs::path> samples, Reporter& reporter)
    : format_(std::move(format)) {
  format_.Check();
  std::map<int, std::multimap<double, std::string>> suggested;  // With the note for each.
  std::string doubt;
  for (const fs::path& path : samples) {
    StoredCloud stored;
    try {
      stored = ReadStoredScan(path, format_);
    } catch (const InputError&) {
      continue;  // Reading its frame will name the fault.
    }
    const std::optional<double> scale =
        format_.intensity_max ? format_.intensity_max : SuggestedScale(stored);
    if (scale) {
      suggested[stored.type_max].emplace(
          *scale, ScaleNote(stored, *scale, format_.intensity_max.has_value()));
    }
    const float largest = LargestOf(stored.cloud.intensities);
    Divide(stored.cloud, scale.value_or(1));
    if (stored.doubt.empty() && format_.intensity_max && ExceedScale(stored.cloud.intensities)) {
      stored.doubt = fmt::format("its intensities reach {:.6g}, far above the stated scale of {}",
                                 largest, scale.value_or(1));
    }
    if (!stored.other_fields.empty() && format_.intensity_field.empty()) {
      stored.doubt = fmt::format(
          "has no field of a known name for the intensity. --intensity-field takes one of {}, or "
          "none",
          Quoted(fmt::to_string(fmt::join(stored.other_fields, " "))));
    }
    if (doubt.empty() && !stored.doubt.empty()) doubt = path.string() + ": " + stored.doubt;
  }
  if (!doubt.empty()) reporter.Warn(doubt);
  for (const auto& [type_max, scales] : suggested) {
    // The middle one, so that one odd scan does not decide for all.
    const auto& [scale, note] = *std::next(scales.begin(), (std::ssize(scales) - 1) / 2);
    scales_[type_max] = scale;
    if (!note.empty()) reporter.Note(note);
  }
}

Sweep ScanReader::Read(const fs::path& path) const {
  StoredCloud stored = ReadStoredScan(path, format_);
  ScaleIntensities(path, stored);
  Sweep sweep{std::move(stored.cloud), std::move(stored.times)};
  ConvertTimesToSeconds(sweep);
  return sweep;
}

void ScanReader::ScaleIntensities(const fs::path& path, StoredCloud& stored) const {
  if (format_.intensity_max) {
    Divide(stored.cloud, *format_.intensity_max);
    return;
  }
  const auto chosen = scales_.find(stored.type_max);
  const double scale =
      chosen == scales_.end() ? SuggestedScale(stored).value_or(1) : chosen->second;
  if (scale == 1 && !ExceedScale(stored.cloud.intensities)) return;
  const float largest = LargestOf(stored.cloud.intensities);
  const bool is_scaled_already =
      scale > 1 && largest <= 1 && std::ranges::any_of(stored.cloud.intensities, IsFraction);
  Divide(stored.cloud, scale);
  if (is_scaled_already || ExceedScale(stored.cloud.intensities)) {
    throw InputError(path,
                     fmt::format("its intensities reach {:.6g}, but the scale that was chosen "
                                 "for these scans is {}: state theirs with --intensity-max",
                                 largest, scale));
  }
}

std::string ScanReader::Stamp() const {
  return fmt::format("{} {} {} {}", format_.point_width.value_or(0),
                     format_.intensity_max.value_or(0), format_.intensity_field, scales_);
}

Scan ReadScan(const fs::path& path, const ScanFormat& format) {
  Reporter silent;
  return ScanReader(format, {}, silent).Read(path).scan;
}

std::string ScanChecksum(const Scan& cloud) {
  if (!cloud.recorded_checksum.empty()) return cloud.recorded_checksum;
  return fmt::format("{:08x}", Checksum(BytesOf(cloud.points)));
}

// Some sensors overshoot on reflectors, so only many points far above the scale are a sign.
bool ExceedScale(std::span<const float> intensities) {
  const auto is_above = [](float value) { return value > 1.5F && std::isfinite(value); };
  return std::ranges::count_if(intensities, is_above) * 10 > std::ssize(intensities);
}

void WriteScan(const fs::path& path, const Scan& cloud, std::span<const double> times) {
  const bool is_pcd = LowerExtension(path) == ".pcd";
  const auto timed = [&](const char* word) { return times.empty() ? "" : word; };
  std::string bytes =
      !is_pcd ? ""
              : fmt::format(
                    "VERSION 0.7\nFIELDS x y z intensity{1}\nSIZE 4 4 4 1{2}\nTYPE F F F U{3}\n"
                    "COUNT 1 1 1 1{4}\nWIDTH {0}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\n"
                    "POINTS {0}\nDATA binary\n",
                    cloud.points.size(), timed(" time"), timed(" 4"), timed(" F"), timed(" 1"));
  for (std::size_t i = 0; i < cloud.points.size(); ++i) {
    const Eigen::Vector3f& point = cloud.points[i];
    const std::array values{point.x(), point.y(), point.z(),
                            cloud.intensities.empty() ? 0 : cloud.intensities[i]};
    bytes.append(reinterpret_cast<const char*>(values.data()), (is_pcd ? 3 : 4) * sizeof(float));
    if (is_pcd) bytes += static_cast<char>(std::lround(255 * std::clamp(values[3], 0.0F, 1.0F)));
    if (!is_pcd || times.empty()) continue;
    const auto time = static_cast<float>(times[i]);
    bytes.append(reinterpret_cast<const char*>(&time), sizeof time);
  }
  WriteFile(path, bytes);
}

}  // namespace frustum
