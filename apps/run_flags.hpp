#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "program.hpp"

namespace frustum {

/// The flags of a training run, whatever its model.
struct RunFlags {
  std::filesystem::path out;
  std::optional<std::string> config;
  bool resume = false;
  bool new_data = false;

  void Declare(CLI::App& app, const std::vector<std::string>& presets);
  /// Those of `--set`, and then those of the flags that are short for one.
  std::vector<std::string> Assignments() const;
  std::optional<SupervisorOptions> Supervision() const;

 private:
  std::vector<std::string> assignments_;
  std::vector<std::string> shortcuts_;
  SupervisorOptions supervisor_;
};

}  // namespace frustum
