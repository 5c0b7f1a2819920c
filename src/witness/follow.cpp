#include "witness/follow.hpp"

#include <algorithm>
#include <set>

#include "core/upright.hpp"
#include "frustum/error.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"

namespace frustum::witness {
namespace {

// From above. Two solid objects hardly overlap at all.
constexpr double kSameThingIou = 0.1;
// How long an object may be missing from the scans, in seconds.
constexpr double kLongestMiss = 0.55;
// The shares of a step's surprise that go into the place and into the velocity.
constexpr double kPlaceGain = 0.5;
constexpr double kVelocityGain = 0.15;

struct Follower {
  LidarBox At(double when) const {
    LidarBox moved = box;
    moved.center += (when - seconds) * velocity;
    return moved;
  }

  void See(const Eigen::Vector3d& center, double when) {
    Eigen::Vector3d surprise = center - At(when).center;
    box.center = At(when).center + kPlaceGain * surprise;
    surprise.z() = 0;
    velocity += kVelocityGain * surprise / (when - seconds);
    seconds = when;
  }

  const FrameObject* find = nullptr;
  std::size_t chain = 0;
  LidarBox box;  // In the stretch's world, when it was last seen.
  double seconds = 0;
  Eigen::Vector3d velocity = Eigen::Vector3d::Zero();
  bool is_over = false;
};

// The place of the object that overlaps a box most.
std::optional<std::size_t> FindSameThing(std::span<const FrameObject> objects,
                                         const LidarBox& box) {
  std::optional<std::size_t> best;
  double most = kSameThingIou;
  for (std::size_t k = 0; k < objects.size(); ++k) {
    const double iou = AreNear(objects[k].box, box) ? IouBirdsEye(objects[k].box, box) : 0;
    if (iou > most && objects[k].status == ObjectStatus::kKept) {
      best = k;
      most = iou;
    }
  }
  return best;
}

LidarBox InWorld(const StretchFrame& frame, const LidarBox& box) {
  return Moved(Upright(frame.blank).FromLidar(box), frame.world_from_upright);
}

class Following {
 public:
  Following(const FrameSource& source, const Labeller& labeller, Stretch& stretch,
            std::vector<Verdict>& verdicts)
      : source_(source), labeller_(labeller), stretch_(stretch), verdicts_(verdicts) {}

  void Plant(const CameraFind& find) {
    StretchFrame& frame = stretch_.frames[find.frame];
    const Follower follower{&find.object, stretch_.chains++, InWorld(frame, find.object.box),
                            frame.Seconds()};
    if (const auto same = FindSameThing(frame.proposals, find.object.box)) {
      if (!Back(follower, frame, *same)) return;
      std::vector<Sighting>& sightings = frame.proposals[*same].sightings;
      if (!sightings.empty()) return;
      sightings = find.object.sightings;
    } else {
      frame.proposals.push_back(find.object);
      frame.chains.push_back(follower.chain);
    }
    starts_.emplace_back(find.frame, follower);
  }

  void Sweep(bool is_forwards) {
    std::vector<Follower> followers;
    const std::size_t count = stretch_.frames.size();
    for (std::size_t step = 0; step < count; ++step) {
      const std::size_t k = is_forwards ? step : count - 1 - step;
      Step(stretch_.frames[k], followers);
      std::erase_if(followers, [](const Follower& one) { return one.is_over; });
      for (const auto& [frame, follower] : starts_) {
        if (frame == k) followers.push_back(follower);
      }
    }
  }

 private:
  // Returns false if that proposal is itself of a find.
  bool Back(const Follower& follower, const StretchFrame& frame, std::size_t proposal) {
    const std::size_t chain = frame.chains[proposal];
    if (chain >= verdicts_.size()) return false;
    if (backed_.emplace(follower.chain, chain).second)
      verdicts_[chain].Hear(
          {.class_name = follower.find->class_name, .score = follower.find->score}, false);
    return true;
  }

  void Step(StretchFrame& frame, std::vector<Follower>& followers) {
    const double now = frame.Seconds();
    std::vector<Follower*> searching;
    std::vector<FrameObject> guesses;
    for (Follower& follower : followers) {
      const LidarBox guess =
          Upright(frame.blank).ToLidar(Moved(follower.At(now), frame.world_from_upright.inverse()));
      if (const auto same = FindSameThing(frame.proposals, guess)) {
        follower.is_over = !Back(follower, frame, *same);
        follower.See(InWorld(frame, frame.proposals[*same].box).center, now);
        continue;
      }
      searching.push_back(&follower);
      guesses.push_back({.class_name = follower.find->class_name,
                         .score = follower.find->score,
                         .box = guess,
                         .is_backed = true});
    }
    const std::vector<FrameObject> found = Estimate(frame, guesses);
    for (std::size_t k = 0; k < guesses.size(); ++k) {
      Follower& follower = *searching[k];
      const std::optional<std::size_t> own = FindSameThing(found, guesses[k].box);
      if (!own || FindSameThing(frame.proposals, found[*own].box)) {
        follower.is_over = std::abs(now - follower.seconds) > kLongestMiss;
        continue;
      }
      follower.See(InWorld(frame, found[*own].box).center, now);
      frame.proposals.push_back(guesses[k]);
      frame.proposals.back().box = found[*own].box;
      frame.chains.push_back(follower.chain);
    }
  }

  std::vector<FrameObject> Estimate(const StretchFrame& frame,
                                    const std::vector<FrameObject>& guesses) const {
    if (guesses.empty() || frame.fault) return {};
    try {
      Frame whole = frame.blank;
      whole.cloud = source_.ReadCloud(whole.id);
      const FrameDetections none(whole.views.size());
      return labeller_.Label(std::move(whole), none, guesses).found.objects;
    } catch (const InputError&) {
      return {};  // Labelling the frame will name the fault.
    }
  }

  const FrameSource& source_;
  const Labeller& labeller_;
  Stretch& stretch_;
  std::vector<Verdict>& verdicts_;
  std::vector<std::pair<std::size_t, Follower>> starts_;  // Each with its frame.
  std::set<std::pair<std::size_t, std::size_t>> backed_;  // A find's chain, and a chain it backs.
};

}  // namespace

void FollowFinds(std::span<const CameraFind> finds, const FrameSource& source,
                 const Labeller& labeller, Stretch& stretch, std::vector<Verdict>& verdicts) {
  Following following(source, labeller, stretch, verdicts);
  for (const CameraFind& find : finds) following.Plant(find);
  following.Sweep(/*is_forwards=*/true);
  following.Sweep(/*is_forwards=*/false);
}

}  // namespace frustum::witness
