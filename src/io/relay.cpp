#include "io/relay.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/environment.hpp"
#include "io/json.hpp"

namespace frustum {
namespace {

// A program whose stdout and stderr come through one pipe. It does not outlive this.
class PipedChild {
 public:
  explicit PipedChild(std::vector<std::string> words) {
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t k = 0; k < words.size(); ++k) arguments[k] = words[k].data();
    std::string relay = "FRUSTUM_RELAY=1";
    std::vector<char*> variables{relay.data()};
    for (char** variable = environ; *variable != nullptr; ++variable)
      variables.push_back(*variable);
    variables.push_back(nullptr);
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
      throw std::system_error(errno, std::generic_category());
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      ::posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    const int error = ::posix_spawnp(&process_, arguments[0], &actions, nullptr, arguments.data(),
                                     variables.data());
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    output_ = ends[0];
    if (error == 0) return;
    ::close(output_);
    throw std::system_error(error, std::generic_category());
  }
  PipedChild(const PipedChild&) = delete;
  PipedChild& operator=(const PipedChild&) = delete;
  ~PipedChild() {
    ::close(output_);
    if (process_ != 0 && ::kill(process_, SIGTERM) == 0) Wait();
  }

  std::optional<std::string> ReadLine() {
    std::array<char, 4096> piece{};
    while (unread_.find('\n') == std::string::npos) {
      const ssize_t size = ::read(output_, piece.data(), piece.size());
      if (size > 0) unread_.append(piece.data(), size);
      if (size == 0 || (size < 0 && errno != EINTR)) return std::nullopt;
    }
    std::string line = unread_.substr(0, unread_.find('\n'));
    unread_.erase(0, line.size() + 1);
    return line;
  }

  int Wait() {
    int status = -1;
    while (::waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    return status;
  }

 private:
  pid_t process_ = 0;
  int output_ = -1;
  std::string unread_;
};

}  // namespace

bool IsRelayed() { return Environment("FRUSTUM_RELAY") == "1"; }

std::string FormatRelayedMessage(std::string_view kind, std::string_view message,
                                 std::string_view type) {
  OrderedJson line{{kind, message}};
  if (!type.empty()) line["type"] = type;
  return FormatJson(line) + '\n';
}

std::string FormatRelayedProgress(std::string_view task, std::size_t done, std::size_t total) {
  return FormatJson({{"task", task}, {"done", done}, {"total", total}}) + '\n';
}

std::optional<std::string> RunRelayed(std::span<const std::string> command, Reporter& reporter) {
  PipedChild child({command.begin(), command.end()});
  std::optional<std::string> error;
  while (const std::optional<std::string> line = child.ReadLine()) {
    const auto said = nlohmann::json::parse(*line, nullptr, /*allow_exceptions=*/false);
    const auto text = [&](const char* key) { return said.at(key).get<std::string>(); };
    if (said.contains("task")) {
      reporter.Progress(text("task"), said.at("done"), said.at("total"), "");
    } else if (said.contains("warning")) {
      reporter.Warn(text("warning"));
    } else if (said.contains("error")) {
      error = text("error");
    } else {
      reporter.Note(said.contains("note") ? text("note") : *line);
    }
  }
  const int status = child.Wait();
  if (status == 0) return std::nullopt;
  return error.value_or(WIFSIGNALED(status)
                            ? fmt::format("it was ended by signal {}", WTERMSIG(status))
                            : fmt::format("it ended with status {}", WEXITSTATUS(status)));
}

}  // namespace frustum
