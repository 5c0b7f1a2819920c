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
  /// What the user gave of them. `paths` are the results' folder, perhaps after the data's.
  DataOverrides Overrides(std::span<const std::filesystem::path> paths) const;
  void Refuse(const std::vector<std::string>& flags, std::string_view reason) const {
    RefuseFlags(*app_, flags, reason);
  }

 private:
  CLI::App* app_ = nullptr;
  std::optional<std::filesystem::path> data_;
  SourceOptions reading_;
};

}  // namespace frustum
