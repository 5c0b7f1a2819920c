#pragma once

#include <array>
#include <filesystem>
#include <span>

#include <Eigen/Core>

#include "formats/weights/safetensors.hpp"
#include "kernels/point_chain.hpp"

// The track refiner's network. A *view* is one frame of a track. A PointNet encodes each view's
// points, and dense layers join that with what else is known of the view. The codes of some views
// are pooled into the track's code, which gives the track's outputs. Each view's outputs come from
// its own code and the track's.

namespace frustum {

/// The refiner knows the first this many of RoadClasses().
inline constexpr int kTrackClasses = 10;

inline constexpr int kViewPointInputs = 13;
inline constexpr int kViewInputs = 31 + kTrackClasses;
inline constexpr int kTrackInputs = 12 + kTrackClasses;

inline constexpr std::array kViewPointWidths{32, 64, 128};
inline constexpr std::array kViewWidths{192, 128};
inline constexpr std::array kTrackWidths{256, 128};
inline constexpr std::array kPlaceWidths{128, 64};
/// The hidden layer that tells from a track's code and its views' whether it needs a correction.
inline constexpr std::array kSoundnessWidths{64};
/// The maxima of the points' codes and of the views', a weighted mean of the latter, the inputs.
inline constexpr int kPooledWidth = kViewPointWidths.back() + 2 * kViewWidths.back() + kTrackInputs;
/// A view's weight in that mean is this and the square of its code's first value.
inline constexpr float kLeastViewWeight = 0.1F;

/// Where a track's outputs start: three for the size, and logits for the rest.
struct TrackOutput {
  enum : std::uint8_t { kSize, kFlip = 3, kPresence, kClass, kCount = kClass + kTrackClasses };
};
/// Those of a view: three for the centre, and the logarithm of the error that it expects in that.
struct ViewOutput {
  enum : std::uint8_t { kShift, kTurn = 3, kLogError, kCount };
};

using TrackRows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct TrackInputs {
  Eigen::RowVectorXf track;
  TrackRows views;
  std::vector<TrackRows> points;  ///< For each view, and never empty.
  std::vector<bool> is_pooled;    ///< At least one view is.
};

struct TrackOutputs {
  Eigen::RowVectorXf track;
  TrackRows views;
  float soundness = 0;  ///< The logit that the track needs no correction, if it is an object.
};

/// The metadata of a refiner's file.
std::map<std::string, std::string> DescribeTrackNet();

/// Throws an InputError for a file of another kind or version.
void RequireTrackNet(const TensorFile& file, const std::filesystem::path& origin);

/// The network on the CPU, with no LibTorch. Any number of threads may run it at once.
class TrackNet {
 public:
  explicit TrackNet(const std::filesystem::path& path);

  TrackOutputs Run(const TrackInputs& inputs) const;

 private:
  struct NamedLayers {
    Layers points, view, track, track_output, place, soundness;
  };

  static NamedLayers Read(const std::filesystem::path& path);
  Eigen::RowVectorXf Dense(const Layers& layers,
                           std::initializer_list<Eigen::RowVectorXf> parts) const;

  const StripKernel& kernel_;
  NamedLayers layers_;
  PointChain points_;
};

}  // namespace frustum
