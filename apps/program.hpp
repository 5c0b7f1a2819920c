#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "core/reporter.hpp"
#include "io/kitti_dataset.hpp"
#include "models/device.hpp"

// What the programs share: flags, start-up, errors and the exit status.

namespace frustum {

enum class ExitStatus : std::uint8_t {
  kDone = 0,
  kFailed = 1,
  kWrongUsage = 2,
  kSkippedScenes = 3
};

inline ExitStatus DoneUnless(const std::vector<SkippedScene>& skipped) {
  return skipped.empty() ? ExitStatus::kDone : ExitStatus::kSkippedScenes;
}

class Command {
 public:
  virtual ~Command() = default;
  /// Describes the command, and binds its flags to members.
  virtual void Declare(CLI::App& app) = 0;
  /// TBB is already limited to `threads`.
  virtual ExitStatus Run(int threads, Reporter& reporter) = 0;
};

struct NamedCommand {
  std::string name;  ///< Empty for a program's only command.
  std::shared_ptr<Command> command;
};

/// Parses the arguments and runs the chosen command. Returns the exit status.
int RunProgram(const std::string& name, const std::vector<NamedCommand>& commands, int argc,
               char** argv);

void AddDatasetFlags(CLI::App& app, DatasetOptions& options);
void AddDeviceFlags(CLI::App& app, DeviceOptions& options);
void AddClassesFlag(CLI::App& app, std::vector<std::string>& classes,
                    const std::string& description);

/// Writes to stdout, and throws if that fails.
void PrintResult(std::string_view text);

}  // namespace frustum
