#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/median.hpp"
#include "exports/export_job.hpp"
#include "exports/sensor_files.hpp"

namespace frustum::exports {
namespace {

// OpenPCDet's sampler pastes only objects with this many points into a scan, and fails on a class
// that has none.
constexpr int kLeastSampledPoints = 5;

// A box as it was written.
struct LevelBox {
  std::string name;
  LidarBox box;
  bool can_be_sampled = false;
};

struct ListedFrame {
  std::string name;
  std::vector<LevelBox> boxes;
};

// Its lines are split at spaces.
std::string AsOneWord(std::string name) {
  std::ranges::replace_if(name, [](unsigned char letter) { return letter <= ' '; }, '_');
  return name;
}

bool HoldsEnoughPoints(const LidarBox& box, const Scan& cloud) {
  int count = 0;
  return std::ranges::any_of(cloud.points, [&](const Eigen::Vector3f& point) {
    const Eigen::Vector3d offset = box.axes.transpose() * (point.cast<double>() - box.center);
    return (2 * offset.array().abs() < box.size.array()).all() && ++count == kLeastSampledPoints;
  });
}

// Its boxes turn about z alone, so a scan that is tilted is stood upright.
std::vector<LevelBox> WriteOpenPcdetFrame(const ExportFrame& frame, ExportJob& job) {
  const Upright upright(job.source.ReadBlankFrame(frame.id));
  const bool is_tilted = upright.Up().z() < std::cos(kLeastTilt);
  const Eigen::Matrix3d turn = (is_tilted ? upright : Upright()).Axes(0).transpose();
  const Scan cloud = job.source.ReadCloud(frame.id);
  std::vector<LevelBox> boxes;
  std::string lines;
  for (const FrameObject& object : frame.objects) {
    const LidarBox box{turn * object.box.center, object.box.size, turn * object.box.axes};
    boxes.push_back({AsOneWord(object.class_name), box, HoldsEnoughPoints(object.box, cloud)});
    lines += fmt::format("{:.4f} {:.4f} {:.4f} {}\n", fmt::join(box.center, " "),
                         fmt::join(box.size, " "), box.Yaw(), boxes.back().name);
  }
  job.out.WriteScans("points/" + frame.name + ".npy", FormatNpy(cloud, turn));
  job.out.Write("labels/" + frame.name + ".txt", lines);
  const std::string level = "level_from_lidar/" + frame.name + ".txt";
  is_tilted ? job.out.Write(
                  level, fmt::format("{:.9f}\n", fmt::join(turn.reshaped<Eigen::RowMajor>(), " ")))
            : job.out.Remove(level);
  return boxes;
}

std::string FormatFrameList(std::span<const ListedFrame> frames) {
  std::string text;
  for (const ListedFrame& frame : frames) text += frame.name + '\n';
  return text;
}

// Those of which the sampler has an object, in the job's order.
std::vector<std::string> TrainableClasses(std::span<const ListedFrame> training, ExportJob& job) {
  std::map<std::string, bool> is_sampled;
  for (const ListedFrame& frame : training) {
    for (const LevelBox& one : frame.boxes) is_sampled[one.name] |= one.can_be_sampled;
  }
  std::vector<std::string> classes;
  for (const std::string& name : job.classes) {
    if (std::exchange(is_sampled[AsOneWord(name)], false)) classes.push_back(AsOneWord(name));
  }
  return classes;
}

void NoteUnlisted(std::span<const ListedFrame> frames, std::span<const std::string> classes,
                  Reporter& reporter) {
  std::set<std::string> unlisted;
  for (const ListedFrame& frame : frames) {
    for (const LevelBox& one : frame.boxes) {
      if (std::ranges::count(classes, one.name) == 0) unlisted.insert(one.name);
    }
  }
  if (unlisted.empty()) return;
  reporter.Note(
      fmt::format("Not in classes.txt, since no training frame has such a box with {} points: {}",
                  kLeastSampledPoints, fmt::join(unlisted, ", ")));
}

// The median of a figure over the boxes of a class, or of all classes for an empty name.
double MedianOf(std::span<const ListedFrame> frames, const std::string& name,
                const std::function<double(const LidarBox&)>& figure) {
  std::vector<double> values;
  for (const ListedFrame& frame : frames) {
    for (const LevelBox& one : frame.boxes) {
      if (name.empty() || one.name == name) values.push_back(figure(one.box));
    }
  }
  return Median(std::move(values));
}

// The parts of OpenPCDet's configs that depend on the data. Names are in JSON's quotes, which are
// YAML's too.
std::string FormatOpenPcdetSettings(std::span<const ListedFrame> training,
                                    std::span<const std::string> classes) {
  const auto bottom = [](const LidarBox& box) { return box.center.z() - box.size.z() / 2; };
  const double ground = MedianOf(training, "", bottom);
  std::vector<std::string> filters;
  std::vector<std::string> groups;
  std::string anchors;
  for (const std::string& name : classes) {
    filters.push_back(fmt::format("{}:{}", name, kLeastSampledPoints));
    groups.push_back(name + ":15");
    std::array<double, 3> size{};
    for (int k = 0; k < 3; ++k)
      size.at(k) = MedianOf(training, name, [k](const LidarBox& box) { return box.size[k]; });
    const bool is_large = size[0] > 2.5;
    anchors += fmt::format(
        "- {{class_name: {}, anchor_sizes: [[{:.2f}]], anchor_rotations: [0, 1.57], "
        "anchor_bottom_heights: [{:.2f}], align_center: false, feature_map_stride: 8, "
        "matched_threshold: {}, unmatched_threshold: {}}}\n",
        FormatJson(name), fmt::join(size, ", "), MedianOf(training, name, bottom),
        is_large ? 0.55 : 0.5, is_large ? 0.4 : 0.35);
  }
  // The range is as wide and as high as that of OpenPCDet's custom set, so its voxels still fit.
  return fmt::format(
      "# Each key replaces the key of the same name in OpenPCDet's configs.\n"
      "CLASS_NAMES: {}\nPOINT_CLOUD_RANGE: [-75.2, -75.2, {:.1f}, 75.2, 75.2, {:.1f}]\n"
      "filter_by_min_points: {}\nSAMPLE_GROUPS: {}\nANCHOR_GENERATOR_CONFIG:\n{}",
      FormatJson(std::vector(classes.begin(), classes.end())), std::round(2 * ground) / 2 - 2,
      std::round(2 * ground) / 2 + 4, FormatJson(filters), FormatJson(groups), anchors);
}

}  // namespace

std::size_t ExportToOpenPcdet(ExportJob& job) {
  std::size_t boxes = 0;
  std::vector<ListedFrame> listed;  // OpenPCDet fails on a frame that has no box.
  for (const ExportSequence& sequence : job.sequences) {
    for (const ExportFrame& frame : sequence.frames) {
      std::vector<LevelBox> written = WriteOpenPcdetFrame(frame, job);
      if (!written.empty()) listed.push_back({frame.name, std::move(written)});
      boxes += frame.objects.size();
      job.Advance();
    }
  }
  // Neighbouring frames are alike, so validation gets the end of the recording.
  const std::span training = std::span(listed).first(listed.size() - (listed.size() + 3) / 5);
  job.out.Write("ImageSets/train.txt", FormatFrameList(training));
  job.out.Write("ImageSets/val.txt", FormatFrameList(std::span(listed).subspan(training.size())));
  const std::vector<std::string> classes = TrainableClasses(training, job);
  NoteUnlisted(listed, classes, job.reporter);
  std::string lines;
  for (const std::string& name : classes) lines += name + '\n';
  job.out.Write("classes.txt", lines);
  job.out.Write("settings.yaml", FormatOpenPcdetSettings(training, classes));
  return boxes;
}

}  // namespace frustum::exports
