#include "report/review/review_page.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/spread.hpp"
#include "correct/box_changes.hpp"
#include "correct/edits_file.hpp"
#include "io/json.hpp"
#include "io/text.hpp"
#include "report/html.hpp"
#include "report/review/track_pictures.hpp"
#include "report/track_section.hpp"

namespace frustum {
namespace {

// Its fields are the title and the two styles.
constexpr std::string_view kReviewHtml =
#include "report/review/review.html.inc"
    ;
constexpr std::string_view kReviewStyle =
#include "report/review/review.css.inc"
    ;
constexpr std::string_view kReviewScript =
#include "report/review/edits.js.inc"
#include "report/review/pictures.js.inc"
#include "report/review/review.js.inc"
    ;

constexpr std::size_t kMostTrackSteps = 16;
constexpr std::size_t kMostVehicleSteps = 2000;

OrderedJson RoundedList(const auto& values, double per_unit = 100) {
  OrderedJson list = OrderedJson::array();
  for (const double value : values) list.push_back(std::round(value * per_unit) / per_unit);
  return list;
}

// An element that holds data. No text within it can end it.
void AppendData(std::string_view kind, const OrderedJson& value, std::string& page) {
  page += fmt::format(R"(<script type="application/json" class="{}">)", kind);
  for (const char letter : FormatJson(value))
    page += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  page += "</script>\n";
}

// A sequence from above, as the report's map has it.
class SequenceMap {
 public:
  SequenceMap(const FrameSource& source, std::span<const ResultFrame> frames)
      : frames_(frames), map_from_world_(MapFromWorld(source, frames[0])) {}

  // The seconds since the sequence began, x, y and the heading.
  OrderedJson Step(const ResultFrame& frame, const LidarBox& box) const {
    const LidarBox mapped = MovedWithTilt(box, Transform(map_from_world_ * frame.Pose()));
    return RoundedList(std::array{frame.moment.seconds - frames_[0].moment.seconds,
                                  mapped.center.x(), mapped.center.y(), mapped.Yaw()});
  }

  OrderedJson VehiclePath() const {
    OrderedJson steps;
    for (const std::size_t k : SpreadEvenly(frames_.size(), kMostVehicleSteps))
      steps.push_back(Step(frames_[k], {}));
    return steps;
  }

 private:
  std::span<const ResultFrame> frames_;
  Transform map_from_world_;
};

OrderedJson FormatTrack(const ResultTrack& track, std::span<const ResultFrame> frames,
                        const SequenceMap& map) {
  OrderedJson path;
  std::vector<std::size_t> steps = SpreadEvenly(track.places.size() - 1, kMostTrackSteps - 1);
  steps.push_back(track.places.size() - 1);
  for (const std::size_t k : steps)
    path.push_back(map.Step(frames[track.places[k].frame], track.places[k].In(frames).box));
  double nearest = INFINITY;
  double speed = 0;
  for (const ObjectPlace& place : track.places) {
    const FrameObject& object = place.In(frames);
    nearest = std::min(nearest, object.box.center.norm());
    speed = std::max(speed, object.velocity.value_or(Eigen::Vector3d::Zero()).norm());
  }
  return {{"id", track.id},
          {"sequence", track.sequence},
          {"name", track.class_name},
          {"isKept", track.is_kept},
          {"confidence", std::floor(track.confidence * 1000) / 1000},
          {"size", RoundedList(track.size, 1000)},
          {"anchor", RoundedList(ResizeAnchor(track, frames), 1000)},
          {"boxes", track.places.size()},
          {"filled", track.filled},
          {"first", frames[track.places.front().frame].id},
          {"last", frames[track.places.back().frame].id},
          {"nearest", std::lround(nearest)},
          {"speed", std::round(speed * 10) / 10},
          {"hasPoses", frames[track.places[0].frame].moment.world_from_lidar.has_value()},
          {"path", path}};
}

OrderedJson FormatPictures(const TrackPictures& pictures) {
  OrderedJson json{{"reach", RoundedList(pictures.reach, 1000)},
                   {"points", Base64(pictures.points)}};
  if (const std::optional<TrackCrop>& crop = pictures.crop) {
    json["crop"] = {{"jpeg", Base64(crop->jpeg)},
                    {"camera", crop->camera},
                    {"scene", crop->scene},
                    {"fromBox", RoundedList(crop->crop_from_box.reshaped<Eigen::RowMajor>(), 1e4)}};
  }
  return json;
}

}  // namespace

// Each track's pictures have an element of their own, which the page parses only to show them.
std::string FormatReviewPage(const FrameSource& source, const RunSummary& summary,
                             std::span<const ResultFrame> frames, Reporter& reporter) {
  std::map<std::string, SequenceMap> maps;
  OrderedJson vehicle = OrderedJson::array();
  for (const std::span<const ResultFrame> own : SplitSequences(frames)) {
    const SequenceMap& map = maps.try_emplace(own[0].sequence, source, own).first->second;
    vehicle.push_back({own[0].sequence, map.VehiclePath()});
  }
  std::string page =
      fmt::format(fmt::runtime(kReviewHtml), kReviewTitle, PageStyle(), kReviewStyle);
  AppendData("run",
             {{"name", summary.data},
              {"version", kEditsVersion},
              {"stamp", StampOfTracks(frames)},
              {"sides", {kLeastEditedSide, kMostEditedSide}},
              {"classes", summary.classes},
              {"vehicle", vehicle}},
             page);
  const std::vector<ResultTrack> tracks = ListTracks(frames);
  std::vector<TrackPictures> pictures = PictureTracks(source, frames, tracks, reporter);
  for (std::size_t k = 0; k < tracks.size(); ++k) {
    AppendData("track", FormatTrack(tracks[k], frames, maps.at(tracks[k].sequence)), page);
    AppendData("pictures", FormatPictures(std::exchange(pictures[k], {})), page);
  }
  page += fmt::format("<script>\n\"use strict\";\n{}</script>\n</html>\n", kReviewScript);
  return page;
}

}  // namespace frustum
