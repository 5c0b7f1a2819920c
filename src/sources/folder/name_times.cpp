#include "sources/folder/name_times.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include <fmt/format.h>

#include "core/frame_id.hpp"
#include "formats/trajectory/trajectory_files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

constexpr std::size_t kNanosecondDigits = 9;
constexpr std::size_t kEpochDigits = 10;
constexpr std::size_t kDateDigits = 14;

using DigitRuns = std::vector<std::string_view>;

struct NamedTime {
  double whole = 0;
  std::string_view fraction;
  bool has_point = true;  // As opposed to a dash or an underscore.
};

DigitRuns FindDigitRuns(std::string_view name) {
  DigitRuns runs;
  for (std::size_t start = name.find_first_of("0123456789"); start < name.size();) {
    const std::size_t end = std::min(name.find_first_not_of("0123456789", start), name.size());
    runs.push_back(name.substr(start, end - start));
    start = name.find_first_of("0123456789", end);
  }
  return runs;
}

// Whether one letter lies between run `k` and the next.
bool IsJoined(const DigitRuns& runs, std::size_t k) {
  return k + 1 < runs.size() && runs[k + 1].data() - runs[k].data() == std::ssize(runs[k]) + 1;
}

// As in 2024-05-06-10-11-12-100, 20240506_101112.1 and 20240506101112100.
std::optional<NamedTime> ParseDateAt(const DigitRuns& runs, std::size_t k) {
  if (std::ranges::count(std::array{4UL, 8UL, 14UL, 17UL}, runs[k].size()) == 0)
    return std::nullopt;
  std::string digits(runs[k]);
  while (digits.size() < kDateDigits && digits.size() % 2 == 0 && IsJoined(runs, k)) {
    digits += runs[++k];
  }
  if (digits.size() < kDateDigits) return std::nullopt;
  const auto part = [&](std::size_t at) { return std::stoi(digits.substr(at, at == 0 ? 4 : 2)); };
  const std::chrono::year_month_day day = std::chrono::year(part(0)) / part(4) / part(6);
  if (!day.ok() || part(0) < 1970 || part(0) > 2099 || part(8) > 23 || part(10) > 59 ||
      part(12) > 60) {
    return std::nullopt;
  }
  const double days = static_cast<double>(std::chrono::sys_days(day).time_since_epoch().count());
  std::string_view fraction = runs[k].substr(runs[k].size() - (digits.size() - kDateDigits));
  if (fraction.empty() && IsJoined(runs, k)) fraction = runs[k + 1];
  return NamedTime{((days * 24 + part(8)) * 60 + part(10)) * 60 + part(12), fraction};
}

std::optional<NamedTime> ParseNamedTime(std::string_view name) {
  const DigitRuns runs = FindDigitRuns(name);
  std::optional<std::size_t> longest;
  std::optional<NamedTime> date;
  bool has_epoch = false;
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const bool is_fraction = k > 0 && IsJoined(runs, k - 1) && *(runs[k].data() - 1) == '.';
    if (!is_fraction && (!longest || runs[k].size() > runs[*longest].size())) longest = k;
    const std::optional<NamedTime> here = ParseDateAt(runs, k);
    if (!date) date = here;
    has_epoch = has_epoch || (!here && runs[k].size() >= kEpochDigits && runs[k][0] == '1');
  }
  // A name that has both has the date of its whole recording.
  if (date && !has_epoch) return date;
  if (!longest) return std::nullopt;
  NamedTime time{.whole = ParseNumber(runs[*longest]).value_or(0)};
  if (IsJoined(runs, *longest)) {
    time.fraction = runs[*longest + 1];
    time.has_point = *(time.fraction.data() - 1) == '.';
  }
  return time;
}

// Some have all nine digits, and none starts with a zero. No tool that writes a decimal fraction
// drops digits from nine.
bool AreUnpadded(std::span<const std::optional<NamedTime>> times) {
  bool has_nine = false;
  for (const std::optional<NamedTime>& time : times) {
    if (!time) continue;
    const std::string_view fraction = time->fraction;
    if (fraction.size() > kNanosecondDigits || (fraction.size() > 1 && fraction[0] == '0')) {
      return false;
    }
    has_nine = has_nine || fraction.size() == kNanosecondDigits;
  }
  return has_nine;
}

}  // namespace

std::vector<std::optional<double>> SecondsInNames(std::span<const std::string> ids) {
  std::vector<std::optional<NamedTime>> times(ids.size());
  std::ranges::transform(ids, times.begin(),
                         [](const std::string& id) { return ParseNamedTime(FrameOf(id)); });
  const bool are_unpadded = AreUnpadded(times);
  std::vector<std::optional<double>> seconds(ids.size());
  for (std::size_t k = 0; k < ids.size(); ++k) {
    const std::optional<NamedTime>& time = times[k];
    if (!time) continue;
    // ROS's seconds and nanoseconds may also stand on either side of a dash or an underscore.
    const std::string fraction =
        fmt::format("{:0>{}}", time->fraction, are_unpadded ? kNanosecondDigits : 0);
    const bool counts = time->has_point || fraction.size() == kNanosecondDigits;
    const double value =
        time->whole + (counts ? ParseNumber("0." + fraction + '0').value_or(0) : 0);
    seconds[k] = AsSeconds(value);
  }
  return seconds;
}

}  // namespace frustum
