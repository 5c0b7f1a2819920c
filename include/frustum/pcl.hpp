#pragma once

#include <cstddef>
#include <vector>

#include <pcl/PointIndices.h>
#include <pcl/point_cloud.h>
#include <pcl/point_types.h>

#include "frustum/error.hpp"
#include "frustum/instance.hpp"
#include "frustum/scene.hpp"

// Between PCL's clouds and frustum's. Whoever includes this provides PCL.

namespace frustum {

/// Every point keeps its place. `intensity_max` is the intensity that stands for 1, where the point
/// type has one.
template <typename Point>
PointCloud FromPcl(const pcl::PointCloud<Point>& cloud, float intensity_max = 1) {
  PointCloud converted;
  converted.points.reserve(cloud.size());
  for (const Point& point : cloud) {
    converted.points.emplace_back(point.x, point.y, point.z);
    if constexpr (requires { point.intensity; }) {
      converted.intensities.push_back(static_cast<float>(point.intensity) / intensity_max);
    }
  }
  return converted;
}

/// The points of each instance, as PCL's own segmentations give them.
inline std::vector<pcl::PointIndices> ToPclClusters(const SceneInstances& found) {
  std::vector<pcl::PointIndices> clusters(found.instances.size());
  for (std::size_t i = 0; i < found.point_instances.size(); ++i) {
    if (found.point_instances[i] == 0) continue;
    clusters[found.point_instances[i] - 1].indices.push_back(static_cast<pcl::index_t>(i));
  }
  return clusters;
}

/// `cloud`, organised as it is, with each point's instance as its label.
template <typename Point>
pcl::PointCloud<pcl::PointXYZL> ToPclLabels(const pcl::PointCloud<Point>& cloud,
                                            const SceneInstances& found) {
  if (cloud.size() != found.point_instances.size()) {
    throw Error("the instances are of a cloud with another number of points");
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
