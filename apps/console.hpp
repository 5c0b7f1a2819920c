#pragma once

#include <string_view>

#include "core/reporter.hpp"
#include "core/stopwatch.hpp"

namespace frustum {

/// Reports on stderr: progress as a bar on a terminal, and as a line now and then elsewhere.
class Console : public Reporter {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override;

  /// Leaves only warnings and errors.
  void SetQuiet(bool quiet) { quiet_ = quiet; }

  void Note(std::string_view message) override;
  void Warn(std::string_view message) override;
  void Fail(std::string_view message);
  void Progress(std::string_view task, std::size_t done, std::size_t total,
                std::string_view detail) override;

 private:
  void PrintLine(std::string_view prefix, std::string_view message);
  void EraseBar();

  bool quiet_ = false;
  bool is_terminal_;
  bool bar_is_shown_ = false;
  Stopwatch task_watch_;
  double shown_at_ = 0;
};

}  // namespace frustum
