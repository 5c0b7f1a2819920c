#include "train/training/run_folder.hpp"

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/json.hpp"

namespace frustum {

namespace fs = std::filesystem;

RunFolder::RunFolder(fs::path root, bool resume, const Ranks& ranks)
    : root_(std::move(root)), checkpoints_(root_) {
  if (ranks.IsFirst()) Claim(resume);
  ranks.Wait();
}

void RunFolder::Claim(bool resume) {
  lock_.emplace(root_);
  if (checkpoints_.Exist() && !resume) {
    throw Error(root_.string() +
                " already holds a model's training: go on with --resume, or choose another --out");
  }
  if (!checkpoints_.Exist() && (fs::exists(BestModelPath()) || fs::exists(LastModelPath()))) {
    throw Error(
        fmt::format("{} already holds a model, and no checkpoint to resume from: choose "
                    "another --out. --init trains a model further",
                    root_.string()));
  }
  RemoveTemporaries(root_);
}

std::uint64_t RunFolder::LogSize() const {
  std::error_code missing;
  const std::uint64_t size = fs::file_size(MetricsPath(), missing);
  return missing ? 0 : size;
}

void RunFolder::RewindLog(std::uint64_t size, int step) {
  std::error_code ignored;
  if (size < LogSize()) fs::resize_file(MetricsPath(), size, ignored);
  events_.emplace(root_, step);
}

bool RunFolder::Log(int step, const Metrics& metrics) {
  if (!events_) RewindLog(0, 0);
  OrderedJson line{{"step", step}};
  for (const auto& [name, value] : metrics) line[name] = value;
  const bool has_line = AppendToFile(MetricsPath(), FormatJson(line) + '\n');
  return events_ && events_->Add(step, metrics) && has_line;
}

}  // namespace frustum
