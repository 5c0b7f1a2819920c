#include "check/camera_findings.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/raster.hpp"

namespace frustum {
namespace {

constexpr int kPictureWidth = 960;

// The pictures row by row, in the cameras' order.
Image TilePictures(std::span<const Findings> cameras) {
  const int columns = static_cast<int>(std::ceil(std::sqrt(cameras.size())));
  const auto height_of = [](const Image& picture) {
    return picture.IsEmpty()
               ? 0
               : std::clamp(kPictureWidth * picture.height / picture.width, 1, 2 * kPictureWidth);
  };
  int height = 0;
  for (const Findings& camera : cameras) height = std::max(height, height_of(camera.picture));
  const int rows = (static_cast<int>(cameras.size()) + columns - 1) / columns;
  Image whole = BlankImage(columns * kPictureWidth, rows * height);
  for (int k = 0; k < std::ssize(cameras); ++k) {
    const Image& picture = cameras[k].picture;
    if (picture.IsEmpty()) continue;
    const Image tile = Backdrop(picture, {0, 0, 1.0 * picture.width, 1.0 * picture.height},
                                kPictureWidth, height_of(picture));
    for (std::ptrdiff_t v = 0; v < tile.height; ++v) {
      const std::ptrdiff_t start =
          (k / columns * height + v) * whole.width + k % columns * kPictureWidth;
      std::copy_n(tile.rgb.begin() + 3 * v * tile.width, 3 * tile.width,
                  whole.rgb.begin() + 3 * start);
    }
  }
  return whole;
}

// Appends each camera's items of one kind, renamed by `label` unless all cameras have them.
template <typename Item, typename Label>
void JoinItems(std::span<const Findings> cameras, std::vector<Item> Findings::* kind,
               const Label& label, Findings& joined) {
  const auto is_shared = [&](const Item& item) {
    return cameras.size() > 1 && std::ranges::all_of(cameras, [&](const Findings& other) {
             return std::ranges::count(other.*kind, item) > 0;
           });
  };
  std::ranges::copy_if(cameras[0].*kind, std::back_inserter(joined.*kind), is_shared);
  for (std::size_t k = 0; k < cameras.size(); ++k) {
    for (const Item& item : cameras[k].*kind) {
      if (!is_shared(item)) (joined.*kind).push_back(label(k, item));
    }
  }
}

}  // namespace

Findings JoinCameras(std::span<const std::string> names,
                     const std::function<Findings(std::size_t)>& check) {
  if (names.size() <= 1) return check(0);
  std::vector<Findings> cameras;
  while (cameras.size() < names.size()) cameras.push_back(check(cameras.size()));

  Findings joined{
      .facts = {{"Cameras", fmt::to_string(fmt::join(names, ", "))}},
      .picture = TilePictures(cameras),
      .pictured_scene = "each camera's scene with the most boxes, in the cameras' order"};
  const auto named = [&](std::size_t k, const std::string& text) {
    return fmt::format("camera {}: {}", names[k], text);
  };
  JoinItems(std::span<const Findings>(cameras), &Findings::problems, named, joined);
  JoinItems(std::span<const Findings>(cameras), &Findings::warnings, named, joined);
  JoinItems(std::span<const Findings>(cameras), &Findings::notes, named, joined);
  const auto named_fact = [&](std::size_t k, const std::pair<std::string, std::string>& fact) {
    return std::pair(fact.first, fmt::format("{}: {}", names[k], fact.second));
  };
  JoinItems(std::span<const Findings>(cameras), &Findings::facts, named_fact, joined);
  // Topic by topic, in the order in which they first come.
  for (auto fact = joined.facts.begin(); fact != joined.facts.end();) {
    fact = std::stable_partition(
        fact, joined.facts.end(),
        [topic = fact->first](const auto& other) { return other.first == topic; });
  }
  return joined;
}

}  // namespace frustum
