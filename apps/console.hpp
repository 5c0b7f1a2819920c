#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/reporter.hpp"
#include "core/stopwatch.hpp"

namespace frustum {

/// Reports on stderr: progress as a bar on a terminal, and as a line now and then elsewhere. To
/// another of frustum's programs it reports as io/relay.hpp says.
class Console : public Reporter {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override;

  /// Leaves only warnings and errors.
  void SetQuiet(bool quiet) { quiet_ = quiet; }
  /// The same, and names the rank in those.
  void SetRank(int rank) {
    quiet_ = true;
    origin_ = "rank " + std::to_string(rank) + ": ";
  }

  void Note(std::string_view message) override;
  void Warn(std::string_view message) override;
  /// `type` is the name of the error's class, for a program that has started this one.
  void Fail(std::string_view message, std::string_view type = "Error");
  void Progress(std::string_view task, std::size_t done, std::size_t total,
                std::string_view detail) override;

 private:
  void PrintLine(std::string_view kind, std::string_view message, std::string_view type = "");
  void EraseBar();

  bool quiet_ = false;
  std::string origin_;
  bool is_terminal_;
  bool is_relayed_;
  bool bar_is_shown_ = false;
  Stopwatch task_watch_;
  double shown_at_ = 0;
  std::optional<std::size_t> done_before_;  // By an earlier run.
};

}  // namespace frustum
