#include <rerun/archetypes/boxes2d.hpp>
#include <rerun/archetypes/encoded_image.hpp>
#include <rerun/archetypes/line_strips2d.hpp>
#include <rerun/archetypes/points2d.hpp>

#include "core/frames.hpp"
#include "core/image_bounds.hpp"
#include "formats/image/image_file.hpp"
#include "frustum/lidar_box.hpp"
#include "geometry/boxes.hpp"
#include "viewer/entities.hpp"
#include "viewer/mosaic.hpp"
#include "viewer/outlines.hpp"
#include "viewer/rerun_values.hpp"

namespace frustum::viewer {
namespace {

namespace archetypes = rerun::archetypes;
namespace components = rerun::components;

class RectangleBatch {
 public:
  void Add(const Box2d& box, const std::string& caption, Color color) {
    if (box.IsEmpty()) return;
    const Eigen::Vector2d half_size(box.Width() / 2, box.Height() / 2);
    centers_.emplace_back(ToRerun(Eigen::Vector2d(half_size + Eigen::Vector2d(box.left, box.top))));
    half_sizes_.emplace_back(ToRerun(half_size));
    captions_.emplace_back(caption);
    colors_.push_back(color);
  }

  // Captions would hide small objects, so they appear only under the pointer.
  archetypes::Boxes2D Boxes(float radius) const {
    return archetypes::Boxes2D::from_centers_and_half_sizes(centers_, half_sizes_)
        .with_labels(captions_)
        .with_show_labels(false)
        .with_colors(colors_)
        .with_radii(ScreenRadius(radius));
  }

 private:
  std::vector<components::Position2D> centers_;
  std::vector<components::HalfSize2D> half_sizes_;
  std::vector<components::Text> captions_;
  std::vector<Color> colors_;
};

// 3D boxes as the cameras see them.
class EdgeBatch {
 public:
  explicit EdgeBatch(std::span<const View> views) : views_(views), mosaic_(views) {}

  void Add(const LidarBox& box, Color color) {
    for (std::size_t k = 0; k < views_.size(); ++k) {
      const Calibration& calibration = views_[k].calibration;
      const std::array corners = CornersInCamera(box, calibration);
      for (const Line2d& line :
           ProjectedEdges(Projector(calibration), corners, ImageBounds(views_[k]))) {
        std::vector<rerun::datatypes::Vec2D> points;
        points.reserve(line.size());
        for (const Eigen::Vector2d& point : line)
          points.push_back(ToRerun(mosaic_.Place(k, point)));
        lines_.emplace_back(std::move(points));
        colors_.push_back(color);
      }
    }
  }

  archetypes::LineStrips2D Lines(float radius, float draw_order) const {
    return archetypes::LineStrips2D(lines_)
        .with_colors(colors_)
        .with_radii(ScreenRadius(radius))
        .with_draw_order(draw_order);
  }

 private:
  std::span<const View> views_;
  Mosaic mosaic_;
  std::vector<components::LineStrip2D> lines_;
  std::vector<Color> colors_;
};

// The view fits itself to what it shows, so what reaches far out would shrink the image.
Box2d ShownBounds(const Frame& frame, std::size_t k) {
  const bool is_unbounded = frame.views.size() == 1 && frame.views[k].image.IsEmpty();
  return Grown(ImageBounds(frame.views[k]), is_unbounded ? 0.5 : 0);
}

archetypes::Points2D Masks(const Frame& frame, const Mosaic& mosaic, const FrameObjects& found) {
  std::vector<components::Position2D> positions;
  std::vector<Color> colors;
  for (std::size_t k = 0; k < frame.views.size(); ++k) {
    const Calibration& calibration = frame.views[k].calibration;
    const Projector projector(calibration);
    const Box2d bounds = ShownBounds(frame, k);
    for (std::size_t i = 0; i < found.point_instances.size(); ++i) {
      if (found.point_instances[i] == 0) continue;
      const std::optional<Eigen::Vector2d> pixel =
          projector.Pixel(calibration.camera_from_lidar * frame.cloud.points[i].cast<double>());
      if (!pixel || !bounds.Contains(pixel->x(), pixel->y())) continue;
      positions.emplace_back(ToRerun(mosaic.Place(k, *pixel)));
      colors.push_back(ColorOf(found, found.point_instances[i] - 1));
    }
  }
  return archetypes::Points2D(positions).with_colors(colors).with_radii(ScreenRadius(0.9F));
}

}  // namespace

void LogImages(const Recorder& recorder, const Frame& frame) {
  const Mosaic mosaic(frame.views);
  const bool is_single = frame.views.size() == 1;
  if (!is_single || frame.views[0].image.IsEmpty()) {
    RectangleBatch frames;
    for (std::size_t k = 0; k < frame.views.size(); ++k) {
      const View& view = frame.views[k];
      const std::string name = PlainText(view.camera) + (view.image.IsEmpty() ? ": no image" : "");
      frames.Add(mosaic.Place(k, ImageBounds(view)), is_single ? "No image" : name, kAsideColor);
    }
    Log(recorder.Stream(), "image/frame", frames.Boxes(0.5F));
    if (is_single) return;
  }
  const std::string jpeg = EncodeJpeg(mosaic.Compose(), /*quality=*/90);
  Log(recorder.Stream(), "image/picture",
      archetypes::EncodedImage::from_bytes(std::vector<std::uint8_t>(jpeg.begin(), jpeg.end()),
                                           components::MediaType::jpeg()));
}

void LogTruthInImages(const Recorder& recorder, const Frame& frame,
                      std::span<const FrameObject> labels) {
  EdgeBatch edges(frame.views);
  for (const FrameObject& label : labels) edges.Add(label.box, kTruthColor);
  Log(recorder.Stream(), "image/truth", edges.Lines(0.5F, 20));
}

void LogInstancesInImages(const Recorder& recorder, const Frame& frame,
                          const ShownInstances& shown) {
  const Mosaic mosaic(frame.views);
  const auto place = [&](std::size_t view, const Box2d& box) {
    return mosaic.Place(view, Intersection(box, ShownBounds(frame, view)));
  };
  RectangleBatch boxes;
  EdgeBatch edges(frame.views);
  for (const std::size_t k : shown.strong) {
    const FrameObject& object = shown.found.objects[k];
    for (const Sighting& sighting : object.sightings) {
      boxes.Add(place(sighting.view, sighting.box), Caption(object), ColorOf(shown.found, k));
    }
    edges.Add(object.box, ColorOf(shown.found, k));
  }
  RectangleBatch unused;
  for (std::size_t view = 0; view < shown.unused.size(); ++view) {
    for (const Detection& detection : shown.unused[view]) {
      unused.Add(place(view, detection.box), Caption(detection), kAsideColor);
    }
  }

  const rerun::RecordingStream& stream = recorder.Stream();
  Log(stream, "image/masks", Masks(frame, mosaic, shown.found));
  Log(stream, "image/boxes_2d", boxes.Boxes(0.75F));
  Log(stream, "image/unused_boxes_2d", unused.Boxes(0.5F));
  Log(stream, "image/boxes_3d", edges.Lines(0.75F, 21));
}

}  // namespace frustum::viewer
