#include "python/arrays.hpp"

#include "core/options.hpp"
#include "formats/cloud/scan_format.hpp"

namespace frustum::python {
namespace {

template <typename Value>
Scan CloudOf(const PointArray& points) {
  const auto rows = points.view<const Value, nb::ndim<2>>();
  Scan cloud;
  cloud.points.resize(rows.shape(0));
  for (std::size_t i = 0; i < rows.shape(0); ++i) {
    cloud.points[i] =
        Eigen::Vector3<Value>(rows(i, 0), rows(i, 1), rows(i, 2)).template cast<float>();
  }
  if (rows.shape(1) == 3) return cloud;
  cloud.intensities.resize(rows.shape(0));
  for (std::size_t i = 0; i < rows.shape(0); ++i)
    cloud.intensities[i] = static_cast<float>(rows(i, 3));
  return cloud;
}

}  // namespace

Scan ToCloud(const PointArray& points) {
  RequireInRange("the number of points", points.shape(0), 0, kMaxPointsPerScan);
  RequireInRange("the number of columns of points", points.shape(1), 3, 4);
  return points.dtype() == nb::dtype<float>() ? CloudOf<float>(points) : CloudOf<double>(points);
}

Image ToImage(const PixelArray& pixels) {
  return {static_cast<int>(pixels.shape(1)),
          static_cast<int>(pixels.shape(0)),
          {pixels.data(), pixels.data() + pixels.size()}};
}

std::vector<float> RowsOf(const Scan& cloud) {
  const std::size_t width = cloud.intensities.empty() ? 3 : 4;
  std::vector<float> rows(cloud.points.size() * width);
  for (std::size_t i = 0; i < cloud.points.size(); ++i) {
    Eigen::Vector3f::Map(&rows[i * width]) = cloud.points[i];
    if (width == 4) rows[i * width + 3] = cloud.intensities[i];
  }
  return rows;
}

}  // namespace frustum::python
