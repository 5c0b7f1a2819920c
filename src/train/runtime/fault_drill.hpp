#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace frustum {

enum class Fault : std::uint8_t { kCapture, kCrash, kDevice, kHang, kMemory, kNan };

/// A fault that is caused on purpose, to rehearse recovery.
class FaultDrill {
 public:
  /// None.
  FaultDrill() = default;
  /// `KIND@STEP` or `KIND@FIRST-LAST`, or empty for none. It is not repeated after a restart unless
  /// `,always` follows. Throws an OptionError.
  FaultDrill(std::string_view text, bool is_restart);

  /// The fault of a step, counted from 1.
  std::optional<Fault> At(int step) const {
    return step >= first_ && step <= last_ ? fault_ : std::nullopt;
  }

 private:
  std::optional<Fault> fault_;
  int first_ = 0;
  int last_ = 0;
};

}  // namespace frustum
