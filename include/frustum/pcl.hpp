#pragma once

#include <cstddef>
#include <vector>

#include <pcl/PointIndices.h>
#include <pcl/point_cloud.h>
#include <pcl/point_types.h>

#include "frustum/error.hpp"
#include "frustum/object.hpp"
#include "frustum/scan.hpp"

// Conversions between PCL's point clouds and frustum's. A program that includes this header must
// find and link PCL itself.

namespace frustum {

/// Converts a PCL cloud, and keeps the order of its points. If the point type has an intensity, the
/// intensities are divided by `intensity_max`.
template <typename Point>
Scan FromPcl(const pcl::PointCloud<Point>& cloud, float intensity_max = 1) {
  Scan converted;
  converted.points.reserve(cloud.size());
  for (const Point& point : cloud) {
    converted.points.emplace_back(point.x, point.y, point.z);
    if constexpr (requires { point.intensity; }) {
      converted.intensities.push_back(static_cast<float>(point.intensity) / intensity_max);
    }
  }
  return converted;
}

/// Returns the indices of each object's points, in the form that PCL's own segmentations return.
inline std::vector<pcl::PointIndices> ToPclClusters(const FrameObjects& found) {
  std::vector<pcl::PointIndices> clusters(found.objects.size());
  for (std::size_t i = 0; i < found.point_instances.size(); ++i) {
    if (found.point_instances[i] == 0) continue;
    clusters[found.point_instances[i] - 1].indices.push_back(static_cast<pcl::index_t>(i));
  }
  return clusters;
}

/// Returns a copy of `cloud` in which each point's label is its instance number. An organised cloud
/// keeps its width and height.
template <typename Point>
pcl::PointCloud<pcl::PointXYZL> ToPclLabels(const pcl::PointCloud<Point>& cloud,
                                            const FrameObjects& found) {
  if (cloud.size() != found.point_instances.size()) {
    throw Error("the objects are of a cloud with another number of points");
  }
  pcl::PointCloud<pcl::PointXYZL> labelled;
  for (std::size_t i = 0; i < cloud.size(); ++i) {
    labelled.emplace_back(cloud[i].x, cloud[i].y, cloud[i].z, found.point_instances[i]);
  }
  labelled.header = cloud.header;
  labelled.width = cloud.width;
  labelled.height = cloud.height;
  labelled.is_dense = cloud.is_dense;
  return labelled;
}

}  // namespace frustum
