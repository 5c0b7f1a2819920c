#pragma once

namespace frustum {

/// `value`, once it has passed its Check(). For a constructor's first member.
template <typename Value>
Value Checked(Value value) {
  value.Check();
  return value;
}

}  // namespace frustum
