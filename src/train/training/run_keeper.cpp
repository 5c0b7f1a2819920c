#include "train/training/run_keeper.hpp"

#include <random>

#include <fmt/format.h>

#include "frustum/error.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// Returns what to tell the user.
std::string Rescue(Checkpoint checkpoint, const fs::path& root) {
  const int step = checkpoint.progress.step;
  std::error_code ignored;
  const fs::path folder =
      fs::temp_directory_path(ignored) / fmt::format("frustum-rescue-{:x}", std::random_device()());
  CheckpointFiles files(folder);
  try {
    WriteCheckpoint(files, std::move(checkpoint));
  } catch (const Error&) {
    fs::remove(folder, ignored);
    return {};
  }
  return fmt::format("Step {} is rescued in {}: move that into {} first", step,
                     files.NewestPath().string(), root.string());
}

}  // namespace

bool RunKeeper::Attempt(const fs::path& path, const std::function<void()>& write) {
  if (!writes_) return true;
  if (!folder_.IsInPlace()) return false;
  try {
    write();
    faults_.erase(path);
    written_.insert(path);
    return true;
  } catch (const Error& error) {
    if (faults_.emplace(path, error.what()).second) {
      reporter_.Warn(fmt::format("{}. Training goes on, and will try again", error.what()));
    }
    return false;
  }
}

void RunKeeper::SaveCheckpoint(Checkpoint checkpoint) {
  const int step = checkpoint.progress.step;
  CheckpointFiles& files = folder_.Checkpoints();
  if (Attempt(files.NewestPath(), [&] { WriteCheckpoint(files, std::move(checkpoint)); })) {
    saved_step_ = step;
  }
  watch_ = {};
}

bool RunKeeper::SaveModel(const fs::path& path, const std::function<void(const fs::path&)>& save) {
  return Attempt(path, [&] { save(path); });
}

void RunKeeper::Log(int step, const Metrics& metrics) {
  Attempt(folder_.MetricsPath(), [&] {
    if (!folder_.Log(step, metrics)) throw Error(folder_.MetricsPath().string() + ": cannot write");
  });
}

void RunKeeper::RequireFolder(const std::function<Checkpoint()>& make) const {
  if (folder_.IsInPlace()) return;
  throw Error(fmt::format("{} was removed or renamed during the run. To go on, use --resume. {}",
                          folder_.Root().string(), Rescue(make(), folder_.Root())));
}

void RunKeeper::RequireSaved(int step, const std::function<Checkpoint()>& make) const {
  RequireFolder(make);
  for (const auto& [path, fault] : faults_) {
    if (path == folder_.MetricsPath()) continue;
    const std::string rescued = saved_step_ == step ? "" : Rescue(make(), folder_.Root());
    throw Error(fmt::format("{}. Make room, and run again with --resume. {}", fault,
                            rescued.empty() ? DescribeSaved() : rescued));
  }
  for (const fs::path& path : written_) {
    if (!fs::exists(path)) throw Error(path.string() + " was removed during the run");
  }
}

std::string RunKeeper::DescribeSaved() const {
  if (saved_step_ == 0) return "No checkpoint was saved";
  return fmt::format("{} holds step {}", folder_.Root().string(), saved_step_);
}

}  // namespace frustum
