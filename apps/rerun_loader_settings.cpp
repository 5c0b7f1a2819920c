#include <algorithm>
#include <cctype>
#include <set>

#include "core/environment.hpp"
#include "io/text.hpp"
#include "rerun_loader.hpp"

namespace frustum::viewer {
namespace {

namespace fs = std::filesystem;

std::string KeyOf(const CLI::Option* flag) {
  std::string key = flag->get_single_name();
  std::ranges::replace(key, '-', '_');
  return key;
}

std::string VariableOf(const CLI::Option* flag) {
  std::string name = "FRUSTUM_VIEW_" + KeyOf(flag);
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

// Those that are set, and those that they exclude: a `--detector` overrules a file's `boxes`.
std::set<const CLI::Option*> Settled(std::span<CLI::Option* const> flags) {
  std::set<const CLI::Option*> settled;
  for (const CLI::Option* flag : flags) {
    if (flag->empty()) continue;
    settled.insert(flag);
    for (const CLI::Option* other : flag->get_excludes()) settled.insert(other);
  }
  return settled;
}

// Returns what is wrong, if anything.
std::string Assign(CLI::Option* flag, const std::vector<std::string>& values) {
  for (const CLI::Option* other : flag->get_excludes()) {
    if (!other->empty()) return fmt::format("{} excludes {}", KeyOf(flag), KeyOf(other));
  }
  try {
    flag->add_result(values)->run_callback();
    return "";
  } catch (const CLI::Error&) {
    return fmt::format("{} cannot be {}", KeyOf(flag),
                       Quoted(fmt::to_string(fmt::join(values, ", "))));
  }
}

// A view file's paths start at its own folder. The flag's type in --help says if it takes one.
std::string FromFolder(const CLI::Option* flag, const std::string& value, const fs::path& folder) {
  const std::string type = flag->get_type_name();
  const auto has = [&](const std::string& word) { return type.find(word) != std::string::npos; };
  if (value.empty() || !(has("FILE") || has("FOLDER") || has("PATH"))) return value;
  if (type.starts_with(value + '|')) return value;  // `labels`
  // Such as a bundled model, or a list of classes.
  const bool is_name = has("|") && !has("labels|") && !fs::path(value).has_parent_path() &&
                       !fs::exists(folder / value);
  return is_name ? value : (folder / value).string();
}

}  // namespace

void ApplyViewFile(std::span<CLI::Option* const> flags, const ViewFile& file,
                   const fs::path& path) {
  const std::set<const CLI::Option*> settled = Settled(flags);
  for (auto [key, values, line] : file.settings) {
    const auto found = std::ranges::find(flags, key, KeyOf);
    if (found == flags.end()) {
      std::vector<std::string> keys(flags.size());
      std::ranges::transform(flags, keys.begin(), KeyOf);
      throw InputError(
          path, line,
          fmt::format("unknown key {}. Known: data, {}", Quoted(key), fmt::join(keys, ", ")));
    }
    if (settled.contains(*found)) continue;
    for (std::string& value : values) value = FromFolder(*found, value, path.parent_path());
    if (const std::string fault = Assign(*found, values); !fault.empty()) {
      throw InputError(path, line, fault);
    }
  }
}

void ApplyEnvironment(std::span<CLI::Option* const> flags) {
  const std::set<const CLI::Option*> settled = Settled(flags);
  for (CLI::Option* flag : flags) {
    const std::string value = Environment(VariableOf(flag).c_str());
    if (value.empty() || settled.contains(flag)) continue;
    if (const std::string fault = Assign(flag, {value}); !fault.empty()) {
      throw OptionError(fmt::format("{}: {}", VariableOf(flag), fault));
    }
  }
}

}  // namespace frustum::viewer
