#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "exports/export_job.hpp"
#include "exports/sensor_files.hpp"

namespace frustum::exports {
namespace {

// Its lines are split at spaces.
std::string AsOneWord(std::string name) {
  std::ranges::replace_if(name, [](unsigned char letter) { return letter <= ' '; }, '_');
  return name;
}

// Its boxes turn about z alone, so a scan that is tilted is stood upright.
void WriteOpenPcdetFrame(const ExportFrame& frame, ExportJob& job) {
  const Upright upright(job.source.ReadBlankFrame(frame.id));
  const bool is_tilted = upright.Up().z() < std::cos(kLeastTilt);
  const Eigen::Matrix3d turn = (is_tilted ? upright : Upright()).Axes(0).transpose();
  std::string lines;
  for (const FrameObject& object : frame.objects) {
    const LidarBox box{turn * object.box.center, object.box.size, turn * object.box.axes};
    lines += fmt::format("{:.4f} {:.4f} {:.4f} {}\n", fmt::join(box.center, " "),
                         fmt::join(box.size, " "), box.Yaw(), AsOneWord(object.class_name));
  }
  job.out.Write("points/" + frame.name + ".npy", FormatNpy(job.source.ReadCloud(frame.id), turn));
  job.out.Write("labels/" + frame.name + ".txt", lines);
  if (!is_tilted) return;
  job.out.Write("level_from_lidar/" + frame.name + ".txt",
                fmt::format("{:.9f}\n", fmt::join(turn.reshaped<Eigen::RowMajor>(), " ")));
}

}  // namespace

std::size_t ExportToOpenPcdet(ExportJob& job) {
  std::size_t boxes = 0;
  std::vector<std::string> listed;  // OpenPCDet fails on a frame that has no box.
  for (const ExportSequence& sequence : job.sequences) {
    for (const ExportFrame& frame : sequence.frames) {
      WriteOpenPcdetFrame(frame, job);
      if (!frame.objects.empty()) listed.push_back(frame.name + '\n');
      boxes += frame.objects.size();
      job.Advance();
    }
  }
  // Neighbouring frames are alike, so validation gets the end of the recording.
  const auto validation = listed.end() - (std::ssize(listed) + 3) / 5;
  job.out.Write("ImageSets/train.txt", fmt::to_string(fmt::join(listed.begin(), validation, "")));
  job.out.Write("ImageSets/val.txt", fmt::to_string(fmt::join(validation, listed.end(), "")));
  std::string classes;
  for (const std::string& name : job.classes) classes += AsOneWord(name) + '\n';
  job.out.Write("classes.txt", classes);
  return boxes;
}

}  // namespace frustum::exports
