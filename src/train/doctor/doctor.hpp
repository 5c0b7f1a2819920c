#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "train/models/device.hpp"

// Tells a broken installation or device from bad data, using no file of the user's. This header is
// free of LibTorch.

namespace frustum {

/// Names and values: the versions of the libraries and the driver, and the devices.
std::vector<std::pair<std::string, std::string>> DescribeInstallation();

struct SelfTest {
  std::string name;
  /// Returns what it measured, and throws if that is wrong.
  std::function<std::string()> run;
};

/// The tests of one device, in order. With `soak_seconds`, the last repeats a training pass for so
/// long.
std::vector<SelfTest> SelfTests(const DeviceOptions& options, double soak_seconds);

}  // namespace frustum
