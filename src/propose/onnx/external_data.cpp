#include "propose/onnx/external_data.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "propose/onnx/session.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxModelBytes = std::size_t{2} << 30;  // The limit of Protocol Buffers.

// Each location of a model's tensors, with the number of bytes that its file must have.
std::map<std::string, double> FindLocations(const fs::path& model) {
  const std::string bytes = ReadFile(model, kMaxModelBytes);
  if (bytes.starts_with("version https://git-lfs")) {
    throw InputError(model, "is a Git LFS pointer, not the model: run `git lfs pull`");
  }
  std::map<std::string, double> locations;
  for (const TensorPlace& place : LoadExtension<OnnxRuntime>().list_tensor_places(bytes, model)) {
    double end = 0;
    for (const auto& [key, value] : place) {
      if (key == "offset" || key == "length") end += ParseNumber(value).value_or(0);
    }
    for (const auto& [key, value] : place) {
      if (key == "location") locations[value] = std::max(locations[value], end);
    }
  }
  return locations;
}

// A snapshot of a Hugging Face cache links to its repository's blobs, which may link on to blobs
// that all repositories of the cache share.
bool IsBlobOfSameCache(const fs::path& folder, const fs::path& real) {
  for (fs::path place = folder; place.has_relative_path(); place = place.parent_path()) {
    if (place.filename() != "snapshots") continue;
    std::error_code missing;
    const fs::path shared = fs::canonical(place / "../../blobs", missing);
    return real.parent_path() == fs::canonical(place / "../blobs", missing) ||
           (!shared.empty() && real.parent_path().parent_path() == shared);
  }
  return false;
}

void CheckDataFile(const fs::path& model, const fs::path& location, double needed_bytes) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(model,
                      fmt::format("its external data {} {}", Quoted(location.native()), cause));
  };
  if (location.is_absolute() || std::ranges::count(location, fs::path("..")) > 0) {
    throw refusal("lies outside the model's folder");
  }
  std::error_code error;
  const fs::path file = model.parent_path() / location;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) throw refusal("cannot be read: " + error.message());

  const fs::path real = fs::canonical(file, error);
  const fs::path folder = fs::canonical(fs::absolute(model).parent_path(), error);
  const bool is_inside = std::ranges::mismatch(folder, real).in1 == folder.end();

  const bool is_beside = real.parent_path() == fs::canonical(model, error).parent_path();
  if (!is_inside && !is_beside && !IsBlobOfSameCache(folder, real)) {
    throw refusal(fmt::format("is a link to {}, outside the model's folder", real.string()));
  }
  if (static_cast<double>(size) < needed_bytes) {
    throw refusal(fmt::format("is cut short: it has {} bytes of {:.0f}", size, needed_bytes));
  }
}

}  // namespace

std::vector<std::string> ListExternalData(const fs::path& model) {
  std::vector<std::string> locations;
  for (const auto& [location, bytes] : FindLocations(model)) {
    CheckDataFile(model, location, bytes);
    locations.push_back(location);
  }
  return locations;
}

}  // namespace frustum
