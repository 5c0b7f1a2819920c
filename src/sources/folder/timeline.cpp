#include "sources/folder/timeline.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include <fmt/format.h>

#include "formats/trajectory/trajectory_files.hpp"
#include "frustum/error.hpp"
#include "geometry/pose_interpolation.hpp"
#include "sources/folder/name_times.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// The year 2001. A smaller whole number in a name only counts frames.
constexpr double kLeastClockTime = 1e9;

// Takes one letter, or a whole run of digits, from the start of `text`, as something that sorts.
std::tuple<unsigned char, std::size_t, std::string_view> TakeToken(std::string_view& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  std::string_view token = text.substr(0, std::max<std::size_t>(digits, 1));
  text.remove_prefix(token.size());
  if (digits == 0) return {static_cast<unsigned char>(token[0]), 0, {}};
  token.remove_prefix(std::min(token.find_first_not_of('0'), token.size()));
  return {'0', token.size(), token};
}

void RequireLineEach(const fs::path& path, std::size_t lines, std::size_t scans) {
  if (lines == scans) return;
  throw InputError(
      path, fmt::format("has {} lines, but needs one for each of the {} scans", lines, scans));
}

// Empty unless every name holds a time, and no two hold the same.
std::vector<double> TimesInNames(std::span<const std::string> names) {
  std::vector<double> times;
  bool has_fraction = false;
  for (const std::optional<double>& time : SecondsInNames(names)) {
    if (!time) return {};
    times.push_back(*time);
    has_fraction = has_fraction || *time != std::floor(*time);
  }
  std::vector<double> sorted = times;
  std::ranges::sort(sorted);
  const bool are_times = !sorted.empty() && (has_fraction || sorted[0] >= kLeastClockTime);
  // No LiDAR turns in a millisecond: such a fraction only counts frames.
  const auto are_too_near = [](double a, double b) { return b - a < 2e-3; };
  return are_times && std::ranges::adjacent_find(sorted, are_too_near) == sorted.end()
             ? times
             : std::vector<double>();
}

// One for each of `times`, which are empty if the scans have none.
std::vector<std::optional<Transform>> MatchPoses(const fs::path& path, const Trajectory& trajectory,
                                                 std::span<const double> times,
                                                 std::span<const std::string> names,
                                                 Reporter& reporter) {
  const auto& [poses, seconds] = trajectory;
  const bool has_line_each = poses.size() == names.size();
  if (!seconds.empty() && times.empty() && !has_line_each) {
    throw InputError(
        path,
        fmt::format("has {} poses for the {} scans, which need a times.txt to be matched with them",
                    poses.size(), names.size()));
  }
  // Poses that come once a second look like a count, but end when the scans end.
  const bool is_count = trajectory.CountsFrames() && !times.empty() &&
                        (has_line_each || seconds.back() > 2 * std::ranges::max(times) + 2);
  if (seconds.empty() || times.empty() || is_count) {
    RequireLineEach(path, poses.size(), names.size());
    return {poses.begin(), poses.end()};
  }
  std::vector<std::optional<Transform>> matched;
  for (const double time : times) matched.push_back(PoseAt(seconds, poses, time));
  const std::size_t missing = std::ranges::count_if(matched, std::logical_not());
  if (missing == 0) return matched;
  const auto [first, last] = std::ranges::minmax(times);
  const std::string clocks =
      fmt::format("its times are from {:.3f} to {:.3f} s, and the scans' from {:.3f} to {:.3f} s",
                  seconds.front(), seconds.back(), first, last);
  if (has_line_each && 2 * missing > names.size()) {
    reporter.Note(fmt::format("Each scan gets one line of {}, which is on another clock: {}",
                              path.string(), clocks));
    return {poses.begin(), poses.end()};
  }
  if (missing == names.size()) throw InputError(path, "has no pose for any scan: " + clocks);
  reporter.Warn(
      fmt::format("{} has no pose near the times of {} scans, such as {}, so those are tracked "
                  "apart from the others",
                  path.string(), missing,
                  names[std::ranges::find_if(matched, std::logical_not()) - matched.begin()]));
  return matched;
}

}  // namespace

bool IsNaturallyBefore(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    const auto first = TakeToken(a);
    if (const auto second = TakeToken(b); first != second) return first < second;
  }
  return !b.empty();
}

std::map<std::string, Moment> ReadTimeline(const fs::path& root, std::vector<std::string> names,
                                           Reporter& reporter) {
  std::ranges::stable_sort(names, IsNaturallyBefore);
  std::vector<double> times;
  if (const fs::path path = root / "times.txt"; fs::exists(path)) {
    times = ReadTimes(path);
    RequireLineEach(path, times.size(), names.size());
  } else {
    times = TimesInNames(names);
  }
  std::vector<std::optional<Transform>> poses(names.size());
  if (const fs::path path = root / "poses.txt"; fs::exists(path)) {
    const Trajectory trajectory = ReadPoses(path);
    poses = MatchPoses(path, trajectory, times, names, reporter);
    if (times.empty() && !trajectory.CountsFrames()) times = trajectory.seconds;
  }
  if (times.empty() && names.size() > 1) {
    reporter.Note(fmt::format(
        "{} has no times.txt, and its scans' names are no times: taking 10 scans a second",
        root.string()));
  }
  std::map<std::string, Moment> moments;
  for (std::size_t k = 0; k < names.size(); ++k) {
    moments[names[k]] = {times.empty() ? static_cast<double>(k) / 10 : times[k], poses[k]};
  }
  return moments;
}

}  // namespace frustum
