#include <algorithm>
#include <map>
#include <memory>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/text.hpp"
#include "propose/box_files.hpp"

namespace frustum {
namespace {

// From `0001_jpg.rf.HASH`, `HASH-0001` or `HASH__0001`. Empty for any other name.
std::string_view WithoutHash(std::string_view name) {
  if (const std::size_t mark = name.rfind(".rf."); mark != std::string_view::npos) {
    return name.substr(0, std::min(name.rfind('_', mark), mark));
  }
  constexpr std::size_t kHashDigits = 8;
  if (name.find_first_not_of("0123456789abcdef") != kHashDigits) return "";
  name.remove_prefix(kHashDigits);
  return name.starts_with("__") ? name.substr(2) : name.starts_with('-') ? name.substr(1) : "";
}

// These tools also replace a name's dots and spaces.
std::string WithDashes(std::string_view name) {
  std::string plain(name);
  std::ranges::replace_if(plain, [](char c) { return c == '.' || c == ' ' || c == '_'; }, '-');
  return plain;
}

}  // namespace

BoxFiles WithOriginalNames(BoxFiles files, const std::vector<std::string>& names,
                           const std::filesystem::path& origin) {
  const auto exported = std::make_shared<std::multimap<std::string, std::string>>();
  for (const std::string& name : names) {
    const std::string_view original = WithoutHash(name);
    if (!original.empty()) exported->emplace(WithDashes(original), name);
  }
  // Where all hashes are digits alone, they are dates.
  const auto is_hashed = [](const auto& entry) {
    return !IsDigits(entry.second.substr(0, 8)) || entry.second.find(".rf.") != std::string::npos;
  };
  if (std::ranges::none_of(*exported, is_hashed)) return files;
  const auto name_of = [exported, origin, has = files.has](const std::string& id) {
    const auto [first, end] = exported->equal_range(WithDashes(id));
    if (has(id) || first == end) return id;
    if (std::next(first) == end) return first->second;
    throw InputError(
        origin, fmt::format("has the boxes of {} more than once, as {} and {}: export "
                            "them without augmentation",
                            Quoted(id), Quoted(first->second), Quoted(std::next(first)->second)));
  };
  files.has = [exported, has = files.has](const std::string& id) {
    return has(id) || exported->contains(WithDashes(id));
  };
  files.read = [name_of, read = files.read](const std::string& id) { return read(name_of(id)); };
  if (files.declared_size) {
    files.declared_size = [name_of, size = files.declared_size](const std::string& id) {
      return size(name_of(id));
    };
  }
  return files;
}

}  // namespace frustum
