#pragma once

#include <memory>
#include <string>

#include <ATen/Context.h>

#include "core/classes.hpp"
#include "models/frustum_net.hpp"
#include "support.hpp"
#include "training/frustum_config.hpp"

namespace frustum {

inline std::shared_ptr<FrustumNet> MakeNet(const std::string& preset, const Device& device = {}) {
  const ModelSpec spec{.architecture = LoadConfig(preset, {}).model,
                       .classes = DefaultClasses(),
                       .size_templates = {{3.9, 1.6, 1.5}, {0.8, 0.7, 1.8}, {1.8, 0.6, 1.7}}};
  return std::make_shared<FrustumNet>(spec, device, /*seed=*/7);
}

/// Runs a test on each device, and skips those that this machine lacks.
class OnDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (GetParam().cuda_index && !at::hasCUDA()) GTEST_SKIP() << "There is no GPU";
  }
};

inline constexpr Device kCpuFp32{};
inline constexpr Device kCpuBf16{.bf16 = true};
inline constexpr Device kGpuFp32{.cuda_index = 0};
inline constexpr Device kGpuBf16{.cuda_index = 0, .bf16 = true};

inline void PrintTo(const Device& device, std::ostream* out) { *out << device.Name(); }

}  // namespace frustum
