#pragma once

#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frustum/error.hpp"

namespace frustum {

/// Throws an OptionError with the option's name, value and rule unless `holds`.
template <typename Value>
void RequireOption(bool holds, std::string_view name, const Value& value, std::string_view rule) {
  if (!holds) throw OptionError(fmt::format("{} is {}, but must be {}", name, value, rule));
}

/// Requires `low <= value <= high`, which a NaN fails.
template <typename Value>
void RequireInRange(std::string_view name, Value value, std::type_identity_t<Value> low,
                    std::type_identity_t<Value> high) {
  RequireOption(value >= low && value <= high, name, value,
                fmt::format("between {} and {}", low, high));
}

/// `value`, once it has passed its Check(). For a constructor's first member.
template <typename Value>
Value Checked(Value value) {
  value.Check();
  return value;
}

}  // namespace frustum
