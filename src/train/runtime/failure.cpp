#include "train/runtime/failure.hpp"

#include <chrono>
#include <sstream>
#include <tuple>
#include <vector>

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "io/files.hpp"
#include "io/json.hpp"

namespace frustum {
namespace {

std::vector<std::string> Lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace

std::string Failure::Describe() const {
  constexpr std::size_t kShown = 4;
  if (activity.empty()) return cause + ", before the first step";
  std::string text = fmt::format("{}, in {} at step {}", cause, activity, step);
  std::vector<std::string> ids = Lines(samples);
  if (ids.empty()) return text;
  if (const std::size_t count = ids.size(); count > kShown) {
    ids.resize(kShown);
    ids.back() += fmt::format(" and {} more", count - kShown);
  }
  return fmt::format("{}, on {}", text, fmt::join(ids, ", "));
}

void Failure::AppendTo(const std::filesystem::path& log) const {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const OrderedJson line{{"time", fmt::format("{:%FT%TZ}", now)},
                         {"step", step},
                         {"activity", activity},
                         {"cause", cause},
                         {"samples", Lines(samples)}};
  std::ignore = AppendToFile(log, FormatJson(line) + '\n');
}

}  // namespace frustum
