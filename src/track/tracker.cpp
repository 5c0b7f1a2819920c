#include "frustum/tracker.hpp"

#include <algorithm>

#include "core/upright.hpp"
#include "scan/up.hpp"
#include "track/association.hpp"
#include "track/live_poses.hpp"
#include "track/observe.hpp"

namespace frustum {

class Tracker::State {
 public:
  explicit State(const TrackerOptions& options) : clip_(options) {}

  void Update(const Frame& frame, FrameObjects& found) {
    std::vector<std::uint16_t> instances;
    const Frame blank{.views = std::vector<View>(frame.views.size()),
                      .up = SettledUp(frame),
                      .moment = frame.moment};
    const Upright upright(blank);
    tracking::ObservedFrame observed = Observe(blank, found, previous_ ? &*previous_ : nullptr,
                                               clip_.Options(), classes_, instances);
    if (!previous_ || !IsSameClip(*previous_, observed, clip_.Options()))
      StartClip(upright, !observed.world_from_upright && !frame.cloud.points.empty());
    previous_ = {observed.seconds, observed.world_from_upright};
    const Eigen::Matrix3d lidar_from_upright = upright.Axes(0);
    if (own_poses_) {
      observed.world_from_upright =
          own_poses_->Update(frame.cloud, found, observed) * Transform(lidar_from_upright);
    }
    // The tracks have ids of their own, so the input's count only as evidence.
    for (tracking::Observation& one : observed.observations) {
      if (const std::optional<int> id = std::exchange(one.given_id, {}))
        one.camera_ids.emplace_back(-1, *id);
    }
    const std::size_t now = clip_.Size();
    clip_.Append(std::move(observed));
    tracking::Owners owners(instances.size());
    MatchFrame(clip_, now, active_, owners, next_id_);

    std::size_t oldest = now;
    for (const tracking::ActiveTrack& track : active_) {
      oldest = std::min(oldest, track.filter.LastFrame());
      const auto owner = std::ranges::find(owners, track.number);
      if (owner == owners.end()) continue;
      FrameObject& object = found.objects[instances[owner - owners.begin()] - 1];
      if (object.status != ObjectStatus::kKept) continue;
      object.track = static_cast<int>(track.number);
      object.velocity = lidar_from_upright * VelocityOf(track.filter, now);
    }
    clip_.ForgetBefore(oldest);
  }

 private:
  void StartClip(const Upright& upright, bool finds_poses) {
    active_.clear();
    clip_ = tracking::Clip(clip_.Options());
    own_poses_.reset();
    if (finds_poses) own_poses_.emplace(upright, clip_.Options().ego_motion);
  }

  // In the upright frame. With guessed poses, only the motion relative to the vehicle is sure.
  Eigen::Vector3d VelocityOf(const tracking::MotionFilter& filter, std::size_t now) const {
    const Eigen::Vector3d velocity(filter.Velocity().x(), filter.Velocity().y(), 0);
    const Transform upright_from_world = clip_.WorldFromUpright(now).inverse();
    const double step = now == 0 ? 0 : clip_.Seconds(now) - clip_.Seconds(now - 1);
    const bool is_sure = own_poses_ ? own_poses_->AreSure() : clip_.HasPoses();
    if (is_sure || step == 0) return upright_from_world.linear() * velocity;
    const Eigen::Vector3d place(filter.Place().x(), filter.Place().y(), 0);
    return (upright_from_world * place -
            clip_.WorldFromUpright(now - 1).inverse() * (place - step * velocity)) /
           step;
  }

  tracking::Clip clip_;
  std::optional<tracking::ObservedFrame> previous_;  // Without its observations.
  std::optional<tracking::LivePoses> own_poses_;
  std::vector<tracking::ActiveTrack> active_;
  std::vector<std::string> classes_;
  std::size_t next_id_ = 1;
};

Tracker::Tracker(const TrackerOptions& options) : state_(std::make_unique<State>(options)) {}
Tracker::Tracker(Tracker&&) noexcept = default;
Tracker& Tracker::operator=(Tracker&&) noexcept = default;
Tracker::~Tracker() = default;

void Tracker::Update(const Frame& frame, FrameObjects& found) { state_->Update(frame, found); }

}  // namespace frustum
