#include "report/review/track_pictures.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include <tbb/parallel_for_each.h>

#include "core/image_bounds.hpp"
#include "core/ordered_map.hpp"
#include "core/spread.hpp"
#include "frustum/error.hpp"
#include "frustum/projector.hpp"
#include "geometry/boxes.hpp"
#include "geometry/straightening.hpp"
#include "report/raster.hpp"
#include "scan/ground.hpp"
#include "scan/point_grid.hpp"

namespace frustum {
namespace {

// What keeps the page of a long recording small.
struct PictureSize {
  std::size_t points = 0;
  int crop_width = 0;
};
constexpr std::size_t kLargePictures = 300;
constexpr std::size_t kMostPicturedTracks = 10'000;
constexpr double kCropAspect = 4.0 / 3;

PictureSize PictureSizeOf(std::size_t track) {
  return track < kLargePictures ? PictureSize{4000, 320} : PictureSize{600, 128};
}

// A track's box in a frame of its sample.
struct SampledBox {
  std::size_t track = 0;
  std::size_t object = 0;
  bool is_last = false;
};

// The samples take every second, fourth or eighth frame and so on, so that tracks share frames.
std::map<std::size_t, std::vector<SampledBox>> SampleTracks(std::span<const ResultTrack> tracks) {
  constexpr std::size_t kLeastSampledFrames = 6;
  std::map<std::size_t, std::vector<SampledBox>> by_frame;
  for (std::size_t k = 0; k < std::min(tracks.size(), kMostPicturedTracks); ++k) {
    const std::vector<ObjectPlace>& all = tracks[k].places;
    const std::size_t step =
        std::bit_floor(std::max<std::size_t>(all.size() / kLeastSampledFrames, 1));
    std::vector<ObjectPlace> places;
    std::ranges::copy_if(all, std::back_inserter(places),
                         [&](const ObjectPlace& place) { return place.frame % step == 0; });
    if (places.empty()) places = {all[all.size() / 2]};
    for (const ObjectPlace& place : places)
      by_frame[place.frame].push_back({k, place.object, &place == &places.back()});
  }
  return by_frame;
}

using PackedPoint = std::array<std::int8_t, 3>;

std::vector<PackedPoint> Thinned(std::span<const PackedPoint> points, std::size_t most) {
  std::vector<PackedPoint> kept;
  for (const std::size_t k : SpreadEvenly(points.size(), most)) kept.push_back(points[k]);
  return kept;
}

// The road and the neighbours have far more points than most objects, so they are thinned apart.
struct GatheredPoints {
  void Add(const GatheredPoints& more) {
    near.insert(near.end(), more.near.begin(), more.near.end());
    around.insert(around.end(), more.around.begin(), more.around.end());
  }
  void Thin(std::size_t most) {
    near = Thinned(near, most - std::min(around.size(), most / 3));
    around = Thinned(around, most - near.size());
  }

  std::vector<PackedPoint> near;
  std::vector<PackedPoint> around;
};

// Far enough to show the rest of a truck that was taken for a car.
Eigen::Vector3d ReachOf(const Eigen::Vector3d& size) {
  return size / 2 + Eigen::Vector3d(std::clamp(size.x() / 2, 1.0, 3.0), 1, 1);
}

GatheredPoints GatherPoints(const tracking::PointGrid& grid, const LidarBox& box,
                            const Eigen::Vector3d& size) {
  constexpr double kNearMargin = 0.3;
  const Eigen::Vector3d reach = ReachOf(size);
  // A track's boxes may differ in height, and then their bottoms belong together.
  const Eigen::Vector3d center = box.center + box.axes.col(2) * (size.z() - box.size.z()) / 2;
  GatheredPoints gathered;
  for (const tracking::BoxPoint& point : grid.Select({center, 2 * reach, box.axes}, 0)) {
    const Eigen::Array3d place = point.place.cast<double>();
    const bool is_near = (place.abs() < size.array() / 2 + kNearMargin).all() &&
                         place.z() > kUnjudgedRoadBand - size.z() / 2;
    const Eigen::Array3<std::int8_t> packed =
        (127 * place / reach.array()).round().cast<std::int8_t>();
    (is_near ? gathered.near : gathered.around).push_back({packed[0], packed[1], packed[2]});
  }
  return gathered;
}

// Where an image, turned upright, shows a box.
struct BoxInImage {
  double merit = 0;  // It is 0 if the image does not show the box.
  std::size_t frame = 0;
  std::size_t view = 0;
  Box2d outline{};
  Eigen::Matrix<double, 3, 4> image_from_box = Eigen::Matrix<double, 3, 4>::Zero();
};

std::optional<BoxInImage> ProjectBox(const LidarBox& box, const Calibration& calibration,
                                     const Projector& projector) {
  const std::array corners = box.Corners();
  BoxInImage seen;
  Eigen::AlignedBox2d outline;
  for (const Eigen::Vector3d& corner : corners) {
    const Eigen::Vector3d in_camera = calibration.camera_from_lidar * corner;
    const std::optional<Eigen::Vector2d> pixel = projector.Pixel(in_camera);
    if (!pixel) return std::nullopt;
    outline.extend(*pixel);
    // The least-squares fit, which is exact for a pinhole.
    const Eigen::Vector3d side = (box.axes.transpose() * (corner - box.center)).cwiseInverse();
    seen.image_from_box +=
        in_camera.z() * pixel->homogeneous() * side.homogeneous().transpose() / 8;
  }
  seen.outline = {outline.min().x(), outline.min().y(), outline.max().x(), outline.max().y()};
  return seen;
}

// For each object of a frame. The best view is large, whole, not hidden, and backed by a 2D box.
void RateView(const View& stored, std::size_t view, std::span<const FrameObject> objects,
              std::span<BoxInImage> best) {
  constexpr double kAmplePixels = 150 * 150;
  const View upright = Straightening(stored).Upright(stored);
  const Projector projector(upright.calibration);
  std::vector<std::pair<std::size_t, BoxInImage>> shown;
  for (std::size_t k = 0; k < objects.size(); ++k) {
    const std::optional<BoxInImage> seen =
        ProjectBox(objects[k].box, upright.calibration, projector);
    if (seen && !Intersection(seen->outline, ImageBounds(upright)).IsEmpty())
      shown.emplace_back(k, *seen);
  }
  for (auto& [k, seen] : shown) {
    const double area = seen.outline.Area();
    double clear = Intersection(seen.outline, ImageBounds(upright)).Area() / area;
    for (const auto& [other, front] : shown) {
      if (objects[other].status == ObjectStatus::kKept &&
          front.image_from_box(2, 3) < seen.image_from_box(2, 3))
        clear *= 1 - 0.9 * Intersection(seen.outline, front.outline).Area() / area;
    }
    const bool is_sighted = std::ranges::count(objects[k].sightings, view, &Sighting::view) > 0;
    seen.merit = std::sqrt(area / (area + kAmplePixels)) * std::pow(clear, 3) *
                 (is_sighted ? 1.5 : 1) * (objects[k].is_filled ? 0.5 : 1);
    seen.view = view;
    if (seen.merit > best[k].merit) best[k] = seen;
  }
}

TrackCrop CutCrop(const View& upright, const BoxInImage& seen, int width) {
  constexpr double kLeastHeight = 40;  // In the image's pixels.
  constexpr int kQuality = 60;
  const Box2d shown = Intersection(seen.outline, ImageBounds(upright));
  const double height =
      std::max(1.4 * std::max(shown.Height(), shown.Width() / kCropAspect), kLeastHeight);
  const Eigen::Vector2d size(kCropAspect * height, height);
  const Eigen::Vector2d spare = Eigen::Vector2d(upright.image.width, upright.image.height) - size;
  const Eigen::Vector2d corner =
      ((Eigen::Vector2d(shown.left + shown.right, shown.top + shown.bottom) - size) / 2)
          .cwiseMax(spare.cwiseMin(0))
          .cwiseMin(spare.cwiseMax(0));
  width = std::min(width, static_cast<int>(size.x()));
  const Image image = Backdrop(
      upright.image, {corner.x(), corner.y(), corner.x() + size.x(), corner.y() + size.y()}, width,
      static_cast<int>(width / kCropAspect));
  const Eigen::Affine2d crop_from_image =
      Eigen::Scaling(Eigen::Vector2d(size.cwiseInverse())) * Eigen::Translation2d(-corner);
  return {.jpeg = EncodeJpeg(image, kQuality),
          .camera = upright.camera,
          .crop_from_box = crop_from_image.matrix() * seen.image_from_box};
}

class TrackPainter {
 public:
  TrackPainter(const FrameSource& source, std::span<const ResultFrame> frames,
               std::span<const ResultTrack> tracks)
      : source_(source),
        frames_(frames),
        tracks_(tracks),
        pictures_(tracks.size()),
        best_(tracks.size()) {}

  std::vector<TrackPictures> Run(Reporter& reporter) {
    const std::map by_frame = SampleTracks(tracks_);
    const std::vector<std::pair<std::size_t, std::vector<SampledBox>>> samples(by_frame.begin(),
                                                                               by_frame.end());
    OrderedMap(
        "Writing the review page", reporter, samples.size(),
        [&](std::size_t k) { return Look(samples[k].first, samples[k].second); },
        [&](const std::vector<Sight>& sights) {
          for (const Sight& sight : sights) Add(sight);
        });
    CutCrops();
    return std::move(pictures_);
  }

 private:
  struct Sight {
    SampledBox box;
    GatheredPoints points{};
    BoxInImage view{};
  };

  std::vector<Sight> Look(std::size_t frame, std::span<const SampledBox> boxes) const {
    const auto& [id, sequence, moment, objects] = frames_[frame];
    std::vector<Sight> sights;
    for (const SampledBox& box : boxes) sights.push_back({box});
    try {
      const tracking::PointGrid grid(source_.ReadCloud(id).points, Upright());
      for (auto& [box, points, view] : sights) {
        points = GatherPoints(grid, objects[box.object].box, tracks_[box.track].size);
        points.Thin(PictureSizeOf(box.track).points / 2);
      }
      const FrameFiles files = source_.FilesOf(id);
      std::vector<BoxInImage> best(objects.size());
      for (std::size_t view = 0; view < files.views.size(); ++view) {
        if (files.views[view].image.empty()) continue;
        RateView(source_.ReadView(id, view, ImageNeed::kNothing), view, objects, best);
      }
      for (auto& [box, points, view] : sights) {
        view = best[box.object];
        view.frame = frame;
      }
    } catch (const InputError&) {
      return sights;  // The report names such faults.
    }
    return sights;
  }

  void Add(const Sight& sight) {
    const std::size_t track = sight.box.track;
    if (sight.view.merit > best_[track].merit) best_[track] = sight.view;
    GatheredPoints& points = unfinished_[track];
    points.Add(sight.points);
    if (!sight.box.is_last) return;
    points.Thin(PictureSizeOf(track).points);
    pictures_[track].reach = ReachOf(tracks_[track].size);
    pictures_[track].points.append(BytesOf(points.around)).append(BytesOf(points.near));
    unfinished_.erase(track);
  }

  void CutCrops() {
    std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> by_image;
    for (std::size_t k = 0; k < best_.size(); ++k) {
      if (best_[k].merit > 0) by_image[{best_[k].frame, best_[k].view}].push_back(k);
    }
    tbb::parallel_for_each(by_image, [&](const auto& image) {
      const std::string& id = frames_[image.first.first].id;
      View view;
      try {
        view = source_.ReadView(id, image.first.second);
      } catch (const InputError&) {
        return;
      }
      if (view.image.IsEmpty()) return;
      if (const Straightening turn(view); !turn.IsNone()) view = turn.Upright(view);
      for (const std::size_t k : image.second)
        pictures_[k].crop.emplace(CutCrop(view, best_[k], PictureSizeOf(k).crop_width)).scene = id;
    });
  }

  const FrameSource& source_;
  std::span<const ResultFrame> frames_;
  std::span<const ResultTrack> tracks_;
  std::vector<TrackPictures> pictures_;
  std::vector<BoxInImage> best_;
  std::map<std::size_t, GatheredPoints> unfinished_;  // By track.
};

}  // namespace

std::vector<TrackPictures> PictureTracks(const FrameSource& source,
                                         std::span<const ResultFrame> frames,
                                         std::span<const ResultTrack> tracks, Reporter& reporter) {
  return TrackPainter(source, frames, tracks).Run(reporter);
}

}  // namespace frustum
