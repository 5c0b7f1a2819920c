#include "console.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "io/relay.hpp"
#include "train/runtime/heartbeat.hpp"

namespace frustum {
namespace {

constexpr double kBarInterval = 0.1;
constexpr double kLineInterval = 10;

bool IsTerminal() {
  const char* term = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
  return ::isatty(STDERR_FILENO) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

std::size_t TerminalWidth() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string Duration(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

Console::Console() : is_terminal_(IsTerminal()), is_relayed_(IsRelayed()) {}

Console::~Console() { EraseBar(); }

void Console::Note(std::string_view message) {
  if (!quiet_) PrintLine("note", message);
}

void Console::Warn(std::string_view message) { PrintLine("warning", message); }

void Console::Fail(std::string_view message, std::string_view type) {
  PrintLine("error", message, type);
}

void Console::EraseBar() {
  if (bar_is_shown_) std::cerr << "\r\033[K";
  bar_is_shown_ = false;
}

void Console::PrintLine(std::string_view kind, std::string_view message, std::string_view type) {
  if (is_relayed_) {
    std::cerr << FormatRelayedMessage(kind, message, type);
    return;
  }
  const std::string prefix = kind == "note" ? "" : fmt::format("{}: ", kind);
  // File names reach these messages, and must not steer the terminal.
  std::string line = fmt::format("{}{}{}", prefix, origin_, message);
  std::ranges::replace_if(
      line, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 127; }, '?');
  bar_is_shown_ = is_terminal_;  // It may be that of a process that has died.
  EraseBar();
  std::cerr << line + '\n';
}

void Console::Progress(std::string_view task, std::size_t done, std::size_t total,
                       std::string_view detail) {
  Heartbeat::Beat();
  if (is_relayed_) {
    std::cerr << FormatRelayedProgress(task, done, total);
    return;
  }
  if (done == 0) {
    task_watch_ = {};
    shown_at_ = 0;
    done_before_.reset();
  }
  if (quiet_ || done == 0) return;
  if (!done_before_) done_before_ = done - 1;
  const double seconds = task_watch_.Seconds();
  if (done == total) {
    PrintLine("note", fmt::format("{}: {} in {:.1f} s", task, total - *done_before_, seconds));
    return;
  }
  if (seconds - shown_at_ < (is_terminal_ ? kBarInterval : kLineInterval)) return;
  shown_at_ = seconds;

  const double share = static_cast<double>(done) / static_cast<double>(total);
  const double rate = static_cast<double>(done - *done_before_) / seconds;
  const std::string status = fmt::format("{}/{}, {:.1f}/s, ETA {}{}{}", done, total, rate,
                                         Duration(static_cast<double>(total - done) / rate),
                                         detail.empty() ? "" : ", ", detail);
  if (!is_terminal_) {
    PrintLine("note", fmt::format("{}: {}", task, status));
    return;
  }
  constexpr std::size_t kWidth = 20;
  const auto filled = static_cast<std::size_t>(share * kWidth);
  const std::string line =
      fmt::format("{} [{:<{}}] {}", task, std::string(filled, '='), kWidth, status);
  std::cerr << '\r' + line.substr(0, TerminalWidth() - 1) + "\033[K";
  bar_is_shown_ = true;
}

}  // namespace frustum
