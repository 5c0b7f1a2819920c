#include "scan/pillars.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "scan/ground_map.hpp"

namespace frustum {
namespace {

// A column is a pillar if it has a point between these heights above the ground.
constexpr float kLeastPillarHeight = 0.2F;
constexpr float kMostPillarHeight = 2.8F;

// The channels. Each slice says how many points it has. Each band of slices says where in the
// pillar its points lie, and how far they spread.
constexpr int kSlices = 26;
constexpr int kBands = 5;
enum PillarChannel : std::uint8_t {
  kFirstBand = kSlices,
  kCount = kFirstBand + 3 * kBands,
  kBottom,
  kTop,
  kRange,
  kNearness,
  kBearingX,
  kBearingY,
};
static_assert(kBearingY + 1 == kPillarChannels);

// An eighth of a metre thick up to 2 m, a third up to 5 m, and then one for all that is higher.
int SliceOf(float height) {
  const float slice = height < 2 ? 8 * height : 16 + 3 * (height - 2);
  return static_cast<int>(std::clamp(slice, 0.0F, kSlices - 1.0F));
}

int BandOf(float height) {
  return static_cast<int>(height > 0.45F) + static_cast<int>(height > 0.8F) +
         static_cast<int>(height > 1.25F) + static_cast<int>(height > 1.9F);
}

// The cells of a square grid that are pillars, numbered by rows.
class Occupancy {
 public:
  explicit Occupancy(int side)
      : side_(side), bits_(static_cast<std::size_t>(side) * side / 64 + 1) {}

  void Add(int cell) { bits_[cell / 64] |= std::uint64_t{1} << cell % 64; }
  /// Comes after the last Add(). `corner` is the key of the first cell.
  std::vector<CellKey> Number(CellKey corner) {
    std::vector<CellKey> keys;
    for (const std::uint64_t word : bits_) {
      const auto first = static_cast<int>(64 * before_.size());
      before_.push_back(static_cast<int>(keys.size()));
      for (std::uint64_t rest = word; rest != 0; rest &= rest - 1) {
        const int cell = first + std::countr_zero(rest);
        keys.push_back(corner + cell / side_ * kCellKeyRow + cell % side_);
      }
    }
    return keys;
  }
  /// -1 for a cell that is no pillar.
  int NumberOf(int cell) const {
    const std::uint64_t upto = bits_[cell / 64] << (63 - cell % 64);
    return upto >> 63 == 0 ? -1 : before_[cell / 64] + std::popcount(upto) - 1;
  }

 private:
  int side_;
  std::vector<std::uint64_t> bits_;
  std::vector<int> before_;
};

struct ColumnPoint {
  int cell = 0;
  float height = 0;
  Eigen::Array2f offset;  // From the cell's middle, in cells.
};

bool MayBeOfObject(float height) {
  return height > kLeastPillarHeight && height < kMostPillarHeight;
}

// Turns a pillar's sums into its channels.
void Describe(const std::array<float, kBands>& band_counts, const Pillars::Place& place,
              float* channels) {
  for (float& count : std::span(channels, kSlices)) count /= (count + 1) / 2;
  for (int band = 0; band < kBands; ++band) {
    if (band_counts.at(band) == 0) continue;
    Eigen::Map<Eigen::Array3f> moments(channels + kFirstBand + std::ptrdiff_t{3} * band);
    moments /= band_counts.at(band);
    moments[2] = std::sqrt(std::max(0.0F, moments[2] - moments.head<2>().square().sum()));
    moments *= 3;
  }
  const float range = place.foot.head<2>().norm();
  channels[kCount] = std::log(static_cast<float>(place.points)) / 2;
  channels[kBottom] = place.bottom;
  channels[kTop] = place.top;
  channels[kRange] = std::min(range / 40, 2.0F);
  channels[kNearness] = 6 / (3 + range);
  channels[kBearingX] = place.foot.x() / (range + 0.01F);
  channels[kBearingY] = place.foot.y() / (range + 0.01F);
}

}  // namespace

Pillars MakePillars(std::span<const Eigen::Vector3f> points, double reach) {
  const GroundMap ground(points, reach);
  const int half = static_cast<int>(reach / kPillarWidth) + 1;
  const auto width = static_cast<float>(kPillarWidth);
  Occupancy occupancy(2 * half);
  std::vector<ColumnPoint> columns;
  columns.reserve(points.size());
  for (const Eigen::Vector3f& point : points) {
    if (!(point.head<2>().squaredNorm() < reach * reach) || !std::isfinite(point.z())) continue;
    const float height = point.z() - ground.HeightAt(point.x(), point.y());
    if (height < -kLeastPillarHeight) continue;
    const Eigen::Array2f at = point.head<2>().array() / width + static_cast<float>(half);
    const Eigen::Array2i cell = at.cast<int>();
    columns.push_back({cell.y() * 2 * half + cell.x(), height, at - cell.cast<float>() - 0.5F});
    if (MayBeOfObject(height)) occupancy.Add(columns.back().cell);
  }

  // The origin has the same cell for any reach.
  const CellKey corner = kPillarRows / 2 - half;
  Pillars pillars{occupancy.Number(corner * kCellKeyRow + corner)};
  pillars.places.assign(pillars.keys.size(), {.bottom = kMostPillarHeight});
  pillars.channels.setZero(std::ssize(pillars.keys), kPillarChannels);
  std::vector<std::array<float, kBands>> band_counts(pillars.keys.size());
  for (const auto& [cell, height, offset] : columns) {
    const int number = occupancy.NumberOf(cell);
    if (number < 0) continue;
    auto channels = pillars.channels.row(number).array();
    ++channels[SliceOf(height)];
    if (!MayBeOfObject(height)) continue;
    const int band = BandOf(height);
    ++band_counts[number].at(band);
    channels.segment<3>(kFirstBand + 3 * band) +=
        Eigen::Array<float, 1, 3>(offset.x(), offset.y(), offset.square().sum());
    Pillars::Place& place = pillars.places[number];
    place.foot.head<2>() += offset.matrix();
    place.bottom = std::min(place.bottom, height);
    place.top = std::max(place.top, height);
    ++place.points;
  }
  for (std::size_t k = 0; k < pillars.keys.size(); ++k) {
    Eigen::Vector3f& foot = pillars.places[k].foot;
    const Eigen::Array2f cell = Eigen::Array2i(static_cast<int>(pillars.keys[k] % kCellKeyRow),
                                               static_cast<int>(pillars.keys[k] / kCellKeyRow))
                                    .cast<float>();
    foot.head<2>() =
        width * (cell - kPillarRows / 2.0F + 0.5F +
                 foot.head<2>().array() / static_cast<float>(pillars.places[k].points));
    foot.z() = ground.HeightAt(foot.x(), foot.y());
    Describe(band_counts[k], pillars.places[k], pillars.channels.row(static_cast<int>(k)).data());
  }
  return pillars;
}

}  // namespace frustum
