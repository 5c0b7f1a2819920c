#include "track/observe.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/frames.hpp"
#include "core/options.hpp"
#include "core/upright.hpp"
#include "scan/up.hpp"

namespace frustum::tracking {

ObservedFrame Observe(const Frame& frame, const FrameObjects& found, const ObservedFrame* previous,
                      const TrackerOptions& options, std::vector<std::string>& classes,
                      std::vector<std::uint16_t>& instances) {
  if (!frame.moment) throw OptionError("a frame has no moment, which tracking needs");
  const auto& [seconds, pose] = *frame.moment;
  RequireOption(std::isfinite(seconds) && (previous == nullptr || seconds > previous->seconds),
                "a frame's time", seconds, "later than that of the frame before it");

  RequireInRange("the number of objects", found.objects.size(), 0, kMaxObjectsPerScene);

  const Upright upright(SettledUp(frame));
  const bool are_ids_shared = options.are_ids_shared || frame.views.size() == 1;
  ObservedFrame observed{seconds};
  if (pose) observed.world_from_upright = *pose * Transform(upright.Axes(0));
  for (std::size_t k = 0; k < found.objects.size(); ++k) {
    const FrameObject& object = found.objects[k];
    if (!FindClass(classes, object.class_name)) classes.push_back(object.class_name);
    if (classes.size() > kMaxClasses) {
      throw Error(fmt::format("the results have more classes than the limit of {}", kMaxClasses));
    }
    const bool is_weak = object.status == ObjectStatus::kWeak;
    if (object.status == ObjectStatus::kDuplicate ||
        (is_weak && object.score < options.association.min_weak_score))
      continue;
    Observation one{FindClass(classes, object.class_name).value_or(0),
                    upright.FromLidar(object.box), std::clamp(object.score, 0.0, 1.0), is_weak,
                    object.track};
    one.is_certain = IsCertain(object.score) && !is_weak;
    one.found_by = object.found_by;
    one.is_backed = object.is_backed;
    one.has_own_track = object.track.has_value();
    for (const Sighting& sighting : object.sightings) {
      if (!sighting.track) continue;
      if (!are_ids_shared) one.camera_ids.emplace_back(sighting.view, *sighting.track);
      if (are_ids_shared && !one.given_id) one.given_id = sighting.track;
    }
    observed.observations.push_back(std::move(one));
    instances.push_back(static_cast<std::uint16_t>(k + 1));
  }
  return observed;
}

}  // namespace frustum::tracking
