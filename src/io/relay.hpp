#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/reporter.hpp"

// A program of frustum's that another one starts with FRUSTUM_RELAY=1 reports to that one, and not
// to a person. Each line on its stderr is then a JSON object with the key `note`, `warning`,
// `error` or `task`. python/frustum/_relay.py does the same in Python.

namespace frustum {

bool IsRelayed();

/// `kind` is one of the first three keys. An error also has its `type`, such as "InputError".
std::string FormatRelayedMessage(std::string_view kind, std::string_view message,
                                 std::string_view type = "");
std::string FormatRelayedProgress(std::string_view task, std::size_t done, std::size_t total);

/// Runs a program from the PATH, and passes on what it reports. Other lines of its output become
/// notes. Returns its error if it fails, and throws a std::system_error if it cannot be started.
std::optional<std::string> RunRelayed(std::span<const std::string> command, Reporter& reporter);

}  // namespace frustum
