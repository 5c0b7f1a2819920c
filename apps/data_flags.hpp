#pragma once

#include <filesystem>
#include <optional>

#include "program.hpp"
#include "results/finished_run.hpp"

namespace frustum {

/// `--data` and the flags for reading scenes, for a command that starts from finished results.
class DataFlags {
 public:
  void Declare(CLI::App& app);
  /// What the user gave of them.
  DataOverrides Overrides() const;

 private:
  const CLI::App* app_ = nullptr;
  std::optional<std::filesystem::path> data_;
  SourceOptions reading_;
};

}  // namespace frustum
