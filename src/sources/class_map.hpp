#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/reporter.hpp"

namespace frustum {

/// Other names for classes. Names compare as in SameClass(), and are renamed once.
class ClassMap {
 public:
  /// Each entry is `FROM=TO`. Throws an OptionError for any other.
  explicit ClassMap(std::span<const std::string> entries);

  void Rename(std::string& name) const;
  const std::vector<std::string>& Renamed() const { return from_; }
  /// Warns of each FROM that is none of these classes, since it is probably misspelt.
  void WarnOfAbsent(std::span<const std::string> classes, Reporter& reporter) const;

 private:
  std::vector<std::string> from_;
  std::vector<std::string> to_;
};

}  // namespace frustum
