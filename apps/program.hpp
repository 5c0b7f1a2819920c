#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "core/device.hpp"
#include "core/ranks.hpp"
#include "core/reporter.hpp"
#include "sources/source_options.hpp"
#include "train/runtime/supervisor.hpp"

// What the programs share: flags, start-up, errors and the exit status.

namespace frustum {

/// Or a StoppedStatus().
enum class ExitStatus : std::uint8_t {
  kDone = 0,
  kFailed = 1,
  kWrongUsage = 2,
  kSkippedScenes = 3
};

inline ExitStatus DoneUnless(const std::vector<SkippedScene>& skipped) {
  return skipped.empty() ? ExitStatus::kDone : ExitStatus::kSkippedScenes;
}

/// How a command's process was started.
struct Launch {
  int threads = 1;  ///< TBB is already limited to these.
  const Ranks& ranks;
  Attempt attempt;
};

class Command {
 public:
  virtual ~Command() = default;
  /// Describes the command, and binds its flags to members.
  virtual void Declare(CLI::App& app) = 0;
  /// Whether it can share its work with other processes under a launcher.
  virtual bool UsesRanks() const { return false; }
  /// A folder in which those processes can meet if the build has no MPI.
  virtual std::filesystem::path MeetingFolder() const { return {}; }
  /// Set for a command that is to run under a supervisor.
  virtual std::optional<SupervisorOptions> Supervision() const { return std::nullopt; }
  virtual ExitStatus Run(const Launch& launch, Reporter& reporter) = 0;
};

struct NamedCommand {
  std::string name;  ///< Empty for a program's only command.
  std::shared_ptr<Command> command;
};

/// Parses the arguments and runs the chosen command. Returns the exit status.
int RunProgram(const std::string& name, const std::vector<NamedCommand>& commands, int argc,
               char** argv);

/// For the inside of a catch block: reports the exception as RunProgram() would, and ends the
/// process, and the job of `ranks`, without running any destructor.
[[noreturn]] void ExitWithError(const Ranks& ranks = Ranks::Alone());

/// A flag that takes one of a few names.
template <typename Value>
CLI::Option* AddChoice(CLI::App& app, const char* flag, std::optional<Value>& target,
                       const std::map<std::string, Value>& choices, const char* description) {
  const auto choose = [&target, choices](const std::string& name) { target = choices.at(name); };
  return app.add_option_function<std::string>(flag, choose, description)
      ->check(CLI::IsMember(choices));
}

/// Throws an OptionError if one of these flags was given. Its message is the flag and `reason`.
void RefuseFlags(const CLI::App& app, const std::vector<std::string>& flags,
                 std::string_view reason);

/// Throws an OptionError if two of these `KEY=VALUE` texts have one key.
void RefuseRepeatedKeys(std::span<const std::string> assignments);

void AddSourceFlags(CLI::App& app, SourceOptions& options);
/// The flags that it has added.
std::vector<CLI::Option*> SourceFlags(CLI::App& app);
void AddDeviceFlags(CLI::App& app, std::string& device, std::string& precision, bool& fused);
inline void AddDeviceFlags(CLI::App& app, DeviceOptions& options) {
  AddDeviceFlags(app, options.device, options.precision, options.fused);
}
/// `--no-graphs`, for the commands that take training steps.
void AddGraphsFlag(CLI::App& app, DeviceOptions& options);
void AddClassesFlag(CLI::App& app, std::vector<std::string>& classes,
                    const std::string& description);

/// Throws an OptionError, which asks for another `flag`, if the two are the same file or folder.
void RefuseOverwriting(const std::filesystem::path& input, const std::filesystem::path& output,
                       std::string_view flag);

/// An error's text, without the stack trace that LibTorch appends.
std::string_view MessageOf(const std::exception& error);

/// Writes to stdout, and throws if that fails.
void PrintResult(std::string_view text);

}  // namespace frustum
