#include "train/runtime/folder_ranks.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <random>
#include <set>
#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include "core/stopwatch.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/folder_lock.hpp"

// A killed job leaves its files, so every process makes up a token. Each further rank writes its
// token into `hello-RANK`, and the first rank answers in `welcome-TOKEN` with its own. That names
// the folder in which each message is a file `STEP-RANK`.

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr double kMeetingSeconds = 120;
constexpr const char* kAbortMark = "aborted";

// A network file system may remember that a file was missing, but lists a folder afresh.
std::set<std::string> NamesIn(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder, ignored))
    names.insert(path.filename());
  return names;
}

// The pauses grow, so that a long wait costs the file server little.
template <typename IsDone>
void PollUntil(const IsDone& is_done) {
  const Stopwatch watch;
  while (!is_done()) {
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::clamp(watch.Seconds() / 20, 0.001, 0.5)));
  }
}

class FolderRanks : public Ranks {
 public:
  FolderRanks(fs::path folder, Part rank) : folder_(std::move(folder)), global_(rank) {
    std::random_device random;
    const std::string token = fmt::format("{:08x}{:08x}", random(), random());
    rank.index == 0 ? Welcome(token) : Greet(token);
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    const std::vector<std::string> hosts = Exchange(host.data());
    local_ = {static_cast<int>(std::count(hosts.begin(), hosts.begin() + rank.index, host.data())),
              static_cast<int>(std::ranges::count(hosts, host.data()))};
  }
  FolderRanks(const FolderRanks&) = delete;
  FolderRanks& operator=(const FolderRanks&) = delete;

  // The first rank clears up once no other will read anything.
  ~FolderRanks() override {
    try {
      Post("");
      if (global_.index != 0) return;
      AwaitStep();
      fs::remove_all(folder_);
    } catch (const std::exception&) {
      return;  // The next job clears the folder.
    }
  }

  bool AreLaunched() const override { return true; }
  Part Global() const override { return global_; }
  Part Local() const override { return local_; }

  void Sum(std::span<float> /*values*/) const override { throw Error("training needs MPI"); }

  int Max(int value) const override {
    for (const std::string& text : Exchange(std::to_string(value)))
      value = std::max(value, std::stoi(text));
    return value;
  }

  std::vector<std::string> Gather(const std::string& bytes) const override {
    return Exchange(bytes);
  }

  void Abort(int /*exit_status*/) const override {
    std::ignore = AppendToFile(messages_ / kAbortMark, "\n");
  }

 private:
  void RequireInTime(const Stopwatch& watch) const {
    if (watch.Seconds() < kMeetingSeconds) return;
    throw Error(fmt::format(
        "the launcher started {} tasks, but they did not all come to {} within {} s: give each the "
        "same --out, on a file system that they share",
        global_.count, folder_.string(), kMeetingSeconds));
  }

  void Welcome(const std::string& token) {
    lock_ = std::make_unique<FolderLock>(folder_);
    for (const std::string& name : NamesIn(folder_)) {
      if (fs::is_directory(folder_ / name)) fs::remove_all(folder_ / name);
    }
    CreateFolder(messages_ = folder_ / token);
    const Stopwatch watch;
    PollUntil([&] {
      RequireInTime(watch);
      const std::set<std::string> names = NamesIn(folder_);
      for (const std::string& name : names) {
        if (!name.starts_with("hello-")) continue;
        const std::string answer = "welcome-" + ReadFile(folder_ / name, token.size());
        if (!names.contains(answer)) WriteFile(folder_ / answer, token);
      }
      const auto is_message = [](const std::string& name) { return name.starts_with("0-"); };
      return std::ranges::count_if(NamesIn(messages_), is_message) == global_.count - 1;
    });
  }

  void Greet(const std::string& token) {
    WriteFile(folder_ / fmt::format("hello-{}", global_.index), token);
    const Stopwatch watch;
    PollUntil([&] {
      RequireInTime(watch);
      return NamesIn(folder_).contains("welcome-" + token);
    });
    messages_ = folder_ / ReadFile(folder_ / ("welcome-" + token), token.size());
  }

  static std::string NameOf(int step, int rank) { return fmt::format("{}-{}", step, rank); }

  void Post(const std::string& bytes) const {
    WriteFile(messages_ / NameOf(step_, global_.index), bytes);
  }

  void AwaitStep() const {
    PollUntil([&] {
      const std::set<std::string> names = NamesIn(messages_);
      if (names.contains(kAbortMark) || !names.contains(NameOf(step_, global_.index)))
        throw Error("another rank has stopped the job");
      for (int rank = 0; rank < global_.count; ++rank) {
        if (!names.contains(NameOf(step_, rank))) return false;
      }
      return true;
    });
  }

  std::vector<std::string> Exchange(const std::string& bytes) const {
    Post(bytes);
    AwaitStep();
    std::vector<std::string> all(global_.count);
    for (int rank = 0; rank < global_.count; ++rank)
      all[rank] = ReadFile(messages_ / NameOf(step_, rank), SIZE_MAX);
    // Every rank has come to this step, and so has read the one before.
    RemoveFile(messages_ / NameOf(step_++ - 1, global_.index));
    return all;
  }

  fs::path folder_;
  fs::path messages_;
  Part global_;
  Part local_;
  std::unique_ptr<FolderLock> lock_;
  mutable int step_ = 0;
};

}  // namespace

std::unique_ptr<Ranks> JoinThroughFolder(const fs::path& folder, Part rank) {
  return std::make_unique<FolderRanks>(folder, rank);
}

}  // namespace frustum
