#pragma once

// Includes the whole library except frustum/pcl.hpp, which needs PCL.

#include "frustum/detector.hpp"
#include "frustum/error.hpp"
#include "frustum/lidar_box.hpp"
#include "frustum/load.hpp"
#include "frustum/projector.hpp"
#include "frustum/recording.hpp"
#include "frustum/segmenter.hpp"
#include "frustum/tracker.hpp"
