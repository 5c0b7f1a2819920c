#include "sources/class_map.hpp"

#include "core/classes.hpp"
#include "core/options.hpp"
#include "io/text.hpp"

namespace frustum {

ClassMap::ClassMap(std::span<const std::string> entries) {
  for (const std::string_view entry : entries) {
    const std::size_t equals = std::min(entry.find('='), entry.size());
    const std::string_view from = Trimmed(entry.substr(0, equals));
    const std::string_view to = Trimmed(entry.substr(std::min(equals + 1, entry.size())));
    RequireOption(!from.empty() && !to.empty() && !FindClass(from_, from), "--class-map",
                  Quoted(entry), "FROM=TO, with each FROM once");
    from_.emplace_back(from);
    to_.emplace_back(to);
  }
}

void ClassMap::Rename(std::string& name) const {
  if (const std::optional<int> place = FindClass(from_, name)) name = to_[*place];
}

void ClassMap::WarnOfAbsent(std::span<const std::string> classes, Reporter& reporter) const {
  for (const std::string& name : from_) {
    if (FindClass(classes, name)) continue;
    reporter.Warn(fmt::format("--class-map renames {}, but the classes are {}", Quoted(name),
                              fmt::join(classes, ", ")));
  }
}

}  // namespace frustum
