#include "train/runtime/fault_drill.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/options.hpp"

namespace frustum {
namespace {

// In Fault's order.
constexpr std::array<std::string_view, 6> kNames{"capture", "crash",  "device",
                                                 "hang",    "memory", "nan"};

// Reads `mark` and a number from the start of `text`.
std::optional<int> TakeNumber(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

}  // namespace

FaultDrill::FaultDrill(std::string_view text, bool is_restart) {
  if (text.empty()) return;
  const std::string_view name = text.substr(0, text.find('@'));
  const auto* kind = std::ranges::find(kNames, name);
  std::string_view rest = text.substr(name.size());
  first_ = TakeNumber(rest, '@').value_or(0);
  last_ = TakeNumber(rest, '-').value_or(first_);
  RequireOption(
      kind != kNames.end() && first_ > 0 && last_ >= first_ && (rest.empty() || rest == ",always"),
      "FRUSTUM_FAULT", text,
      fmt::format("KIND@STEP[-LAST][,always], with a KIND out of {}", fmt::join(kNames, ", ")));
  if (!is_restart || !rest.empty()) fault_ = static_cast<Fault>(kind - kNames.begin());
}

}  // namespace frustum
