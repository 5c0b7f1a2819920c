#include "formats/trajectory/trajectory_files.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "formats/trajectory/table.hpp"

namespace frustum {
namespace {

using Names = std::span<const std::string>;

// What a rotation that was written with few decimals may be off by.
constexpr double kPoseRounding = 0.02;
// Nanoseconds since 1970 reach this in the year 5138.
constexpr double kMostTime = 1e20;

// The columns of a time, of x, y and z, and of a quaternion's x, y, z and w.
using PoseColumns = std::array<std::size_t, 8>;
constexpr PoseColumns kTumColumns{0, 1, 2, 3, 4, 5, 6, 7};

bool Mentions(const std::string& name, std::string_view word) {
  return name.find(word) != std::string::npos;
}

// ROS's tools write the time of recording before the message's own stamp.
std::optional<std::size_t> FindTimeColumn(Names names) {
  for (const char* word : {"stamp", "time", "sec"}) {
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (Mentions(names[k], word)) return k;
    }
  }
  const auto short_name = std::ranges::find(names, "t");
  return short_name == names.end() ? std::nullopt
                                   : std::optional<std::size_t>(short_name - names.begin());
}

// The first columns of each kind count, since velocities and the like follow them.
std::optional<PoseColumns> FindPoseColumns(Names names) {
  constexpr std::string_view kAxes = "xyzw";
  PoseColumns columns{};
  columns.fill(names.size());
  columns[0] = FindTimeColumn(names).value_or(names.size());
  for (std::size_t k = names.size(); k-- > 0;) {
    const std::string& name = names[k];
    const std::size_t axis = name.empty() ? kAxes.npos : kAxes.find(name.back());
    if (axis == kAxes.npos || Mentions(name, "index") || Mentions(name, "idx")) continue;
    const bool is_of_turn =
        Mentions(name, "q") || Mentions(name, "ori") || Mentions(name, "rot") || name == "w";
    if (is_of_turn || axis < 3) columns.at((is_of_turn ? 4 : 1) + axis) = k;
  }
  return std::ranges::count(columns, names.size()) == 0 ? std::optional(columns) : std::nullopt;
}

// Times since 1970 are larger than TextLine's other numbers may be.
double ParseTime(const TextLine& line, std::size_t column, Names names) {
  const std::optional<double> time = ParseNumber(line.words[column]);
  const double seconds =
      time && std::abs(*time) < kMostTime ? AsSeconds(*time) : line.Number(column, "the time");
  const std::size_t next = column + 1;
  const bool has_nanoseconds = next < names.size() && Mentions(names[column], "sec") &&
                               (Mentions(names[next], "nsec") || Mentions(names[next], "nanosec"));
  return has_nanoseconds ? seconds + line.Number(next, "the nanoseconds") / 1e9 : seconds;
}

Transform ParseMatrixPose(const TextLine& line, std::size_t first) {
  Transform pose = Transform::Identity();
  for (int k = 0; k < 12; ++k)
    pose.matrix()(k / 4, k % 4) = line.Number(first + k, "a value of the pose");
  const Eigen::Matrix3d turn = pose.linear();
  if (!(turn * turn.transpose()).isIdentity(kPoseRounding) || !(turn.determinant() > 0))
    line.Fail("its matrix, read by rows, holds no rotation");
  for (std::size_t k = first + 12; k < line.words.size(); ++k) {
    if (line.Number(k, "a value of the pose") != (k == first + 15 ? 1 : 0))
      line.Fail("its matrix, read by rows, must end with 0 0 0 1");
  }
  return pose;
}

Transform ParseQuaternionPose(const TextLine& line, const PoseColumns& columns) {
  std::array<double, 7> numbers{};
  for (std::size_t k = 0; k < numbers.size(); ++k)
    numbers.at(k) = line.Number(columns.at(k + 1), "a value of the pose");
  const Eigen::Quaterniond turn(&numbers[3]);
  if (!(std::abs(turn.norm() - 1) < kPoseRounding))
    line.Fail("its rotation must be a quaternion of length 1");
  Transform pose(turn.normalized());
  pose.translation() = Eigen::Vector3d(numbers.data());
  return pose;
}

std::pair<std::optional<double>, Transform> ParsePoseRow(const TextLine& line, Names names) {
  const std::size_t count = line.words.size();
  const std::optional<PoseColumns> named = FindPoseColumns(names);
  if (named || count == kTumColumns.size()) {
    const PoseColumns columns = named.value_or(kTumColumns);
    return {ParseTime(line, columns[0], names), ParseQuaternionPose(line, columns)};
  }
  if (count == 12 || count == 16) return {std::nullopt, ParseMatrixPose(line, 0)};
  if (count == 13 || count == 17) return {ParseTime(line, 0, {}), ParseMatrixPose(line, 1)};
  line.Fail(
      fmt::format("has {} numbers, but a pose is KITTI's 12 or TUM's 8, unless a header names "
                  "the columns time, x, y, z, qx, qy, qz and qw",
                  count));
}

[[noreturn]] void FailForRepeat(const TextLine& line, double seconds, std::size_t earlier_line) {
  line.Fail(fmt::format(
      "has the same time as line {}, {:.6f} s: were the times saved with too few digits?",
      earlier_line, seconds));
}

}  // namespace

double AsSeconds(double time) {
  return time / (time > 1e17 ? 1e9 : time > 1e14 ? 1e6 : time > 1e11 ? 1e3 : 1);
}

std::vector<double> ReadTimes(const std::filesystem::path& path) {
  std::vector<double> times;
  std::size_t last_line = 0;
  ForEachRow(path, [&](const TextLine& line, Names names) {
    const std::optional<std::size_t> named = FindTimeColumn(names);
    // Two whole numbers could also be seconds and a fraction.
    const bool follows_frame =
        line.words.size() == 2 && (!IsDigits(line.words[1]) || line.words[1].size() > 9);
    if (!named && line.words.size() > 1 && !follows_frame)
      line.Fail(
          "expected one number, the scan's time in seconds, unless a header names the column time");
    const double time = ParseTime(line, named.value_or(line.words.size() - 1), names);
    if (!times.empty() && time == times.back()) FailForRepeat(line, time, last_line);
    if (!times.empty() && time < times.back())
      line.Fail("the time is before that of the last line");
    times.push_back(time);
    last_line = line.number;
  });
  return times;
}

bool Trajectory::CountsFrames() const {
  constexpr double kMostFrames = 1e8;
  const auto is_no_step = [](double a, double b) { return b - a != 1; };
  return !seconds.empty() && seconds[0] == std::floor(seconds[0]) && seconds[0] < kMostFrames &&
         std::ranges::adjacent_find(seconds, is_no_step) == seconds.end();
}

Trajectory ReadPoses(const std::filesystem::path& path) {
  Trajectory trajectory;
  std::map<double, std::pair<Transform, std::size_t>> by_time;  // With the line's number.
  ForEachRow(path, [&](const TextLine& line, Names names) {
    const auto [seconds, pose] = ParsePoseRow(line, names);
    if (!(seconds ? trajectory.poses.empty() : by_time.empty()))
      line.Fail("either every pose has a time, or none has");
    if (!seconds) {
      trajectory.poses.push_back(pose);
    } else if (const auto [known, is_new] = by_time.emplace(*seconds, std::pair(pose, line.number));
               !is_new) {
      FailForRepeat(line, *seconds, known->second.second);
    }
  });
  for (const auto& [seconds, entry] : by_time) {
    trajectory.seconds.push_back(seconds);
    trajectory.poses.push_back(entry.first);
  }
  return trajectory;
}

}  // namespace frustum
