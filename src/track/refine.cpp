#include "track/refine.hpp"

#include <algorithm>

#include <tbb/parallel_for_each.h>

#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "core/remarks.hpp"
#include "io/bundled_models.hpp"
#include "track/gathering.hpp"
#include "track/given_ids.hpp"
#include "track/observe.hpp"
#include "track/scan_evidence.hpp"
#include "track/shared_tracks.hpp"
#include "track/verdict.hpp"

namespace frustum::tracking {

std::filesystem::path RefinerFile(const TrackerOptions& options) {
  return options.refiner ? FindModel(*options.refiner) : BundledModel(kTrackModel);
}

RefinedTracks::RefinedTracks(std::span<const std::size_t> sequence_sizes, const FrameSupply& supply,
                             TrackerOptions options, std::vector<std::string> classes,
                             Reporter& reporter, const SampleSink& sink, const Ranks& ranks)
    : options_(std::move(options)), classes_(std::move(classes)) {
  Link(sequence_sizes, supply, reporter);
  ListVisits(/*with_guesses=*/true);
  RefineByScans(supply, sink, ranks, reporter);
  NumberTracks();
  ListVisits(/*with_guesses=*/false);
  WarnIfUnrelated(sequence_sizes.size(), reporter);
}

void RefinedTracks::Link(std::span<const std::size_t> sequence_sizes, const FrameSupply& supply,
                         Reporter& reporter) {
  Remarks once(&reporter);
  for (const std::size_t size : sequence_sizes) {
    const std::size_t first = frames_.size();
    OrderedMap(
        size, [&](std::size_t k) { return supply(first + k, /*with_points=*/false); },
        [&](const FoundFrame& read) {
          const ObservedFrame* previous = frames_.size() == first ? nullptr : &frames_.back();
          frames_.push_back(Observe(read.frame, read.found, previous, options_, classes_,
                                    instances_.emplace_back()));
          protocol_ = read.frame.protocol;
          frames_.back().observations.shrink_to_fit();
          kept_ += std::ranges::count(frames_.back().observations, false, &Observation::is_weak);
        });
    SettleGivenIds(std::span(frames_).subspan(first), options_, once);
  }
  for (const ObservedFrame& frame : frames_) {
    for (const Observation& one : frame.observations)
      first_free_id_ = std::max(first_free_id_, IdAfter(one.given_id));
  }
  int next_id = first_free_id_;
  std::size_t first = 0;
  for (const std::size_t size : sequence_sizes) {
    for (Track& track : FindTracks(std::span(frames_).subspan(first, size), options_,
                                   Guesses::kToCheck, next_id)) {
      ChoosePooledStates(track);
      tracks_.emplace_back(std::move(track)).first_frame += first;
    }
    first += size;
  }
}

void RefinedTracks::ListVisits(bool with_guesses) {
  visits_.assign(frames_.size(), {});
  for (const Track& track : tracks_) {
    for (std::size_t k = 0; k < track.states.size(); ++k) {
      const TrackState& state = track.states[k];
      const std::size_t frame = track.first_frame + k;
      if (state.is_guess && !with_guesses) continue;
      visits_[frame].push_back(
          {&track, &state,
           state.observation ? instances_[frame][*state.observation] : std::uint16_t{0}});
    }
  }
  // Where two tracks would fill the same place, the better one does.
  for (std::vector<Visit>& visits : visits_) {
    std::ranges::stable_sort(visits, std::greater(),
                             [](const Visit& visit) { return visit.track->score; });
  }
}

TrackedFrame RefinedTracks::Visited(std::size_t frame, const FoundFrame& untracked) const {
  const auto& [objects, point_instances, probabilities] = untracked.found;
  if (point_instances.size() != untracked.frame.cloud.points.size() ||
      std::ranges::any_of(point_instances,
                          [count = objects.size()](std::size_t k) { return k > count; })) {
    throw OptionError(
        "point_instances must have a number for each point, from 0 to the number of objects");
  }
  if (!instances_.at(frame).empty() && instances_[frame].back() > objects.size())
    throw OptionError("a frame's objects have changed during tracking");
  return {untracked.frame, untracked.found, visits_[frame], options_.refinement};
}

// A track is refined as soon as its last frame has been read, so few tracks' points are held.
void RefinedTracks::RefineByScans(const FrameSupply& supply, const SampleSink& sink,
                                  const Ranks& ranks, Reporter& reporter) {
  struct Gathered {
    std::vector<PointSupport> supports;
    std::vector<TrackView> views;
  };
  using Sight = std::pair<PointSupport, std::optional<TrackView>>;
  const auto net = sink ? std::nullopt : std::make_optional<TrackNet>(RefinerFile(options_));
  std::vector<Gathered> gathered(tracks_.size());
  std::vector<double> seconds(frames_.size());
  std::ranges::transform(frames_, seconds.begin(), &ObservedFrame::seconds);
  const TrackShare share(tracks_, frames_.size(), ranks.Global());
  const auto refine = [&](std::size_t k) {
    Track& track = tracks_[k];
    auto [supports, views] = std::move(gathered[k]);
    const std::span<const double> own_seconds = std::span(seconds).subspan(track.first_frame);
    ConfirmGuesses(track, supports, own_seconds, options_.refinement);
    const TrackSample sample =
        MakeSample(track, classes_[track.class_index], std::move(views), own_seconds);
    if (!net) return sink(track, sample);
    Refinement refined = DecodeTrack(sample, net->Run(EncodeTrack(sample)));
    if (sample.class_index < 0) std::ranges::fill(refined.boxes, RelativeBox{.size = sample.size});
    if (protocol_ != Protocol::kKitti)
      GrowToPoints(sample.views, options_.refinement, refined.boxes);
    ApplyRefinement(sample, refined, classes_, options_, track);
  };
  const auto look = [&](std::size_t turn) {
    const std::size_t frame = share.first + turn;
    const FoundFrame read = supply(frame, /*with_points=*/true);
    const TrackedFrame visited = Visited(frame, read);
    std::vector<Sight> sights;
    for (const PointSupport& support : visited.Support())
      sights.emplace_back(support, visited.ViewOf(visits_[frame][sights.size()], support));
    return sights;
  };
  std::size_t next = share.first;
  OrderedMap("Tracking objects", reporter, share.end - share.first, look,
             [&](std::vector<Sight> sights) {
               const std::size_t frame = next++;
               std::vector<std::size_t> ended;
               for (std::size_t k = 0; k < sights.size(); ++k) {
                 const std::size_t track = visits_[frame][k].track - tracks_.data();
                 if (!share.Has(tracks_[track])) continue;
                 auto& [support, view] = sights[k];
                 gathered[track].supports.push_back(support);
                 if (view) gathered[track].views.push_back(std::move(*view));
                 if (gathered[track].supports.size() == tracks_[track].states.size())
                   ended.push_back(track);
               }
               tbb::this_task_arena::isolate([&] { tbb::parallel_for_each(ended, refine); });
             });
  JoinShares(tracks_, share, ranks);
}

void RefinedTracks::NumberTracks() {
  std::erase_if(tracks_, [](const Track& track) { return track.standing == Standing::kNoise; });
  const auto rejected = std::ranges::stable_partition(
      tracks_, [](const Track& track) { return track.standing >= Standing::kKept; });
  kept_tracks_ = tracks_.size() - rejected.size();
  int next_id = first_free_id_;
  for (Track& track : tracks_) {
    if (!track.has_given_id) track.id = next_id++;
  }
}

// A link joins two detected boxes of one track. Frames that do not belong together give few links.
void RefinedTracks::WarnIfUnrelated(std::size_t sequences, Reporter& reporter) const {
  constexpr std::size_t kLeastFrames = 8;  // In a shorter recording, every track is short.
  std::size_t boxes = 0;
  std::size_t detected = 0;
  for (std::size_t k = 0; k < frames_.size(); ++k) {
    for (const Visit& visit : visits_[k]) {
      if (visit.track->standing == Standing::kRejected) continue;
      ++boxes;
      if (visit.instance != 0) ++detected;
    }
  }
  const bool are_most_dropped = 2 * boxes < kept_;
  const bool are_most_alone =
      frames_.size() >= kLeastFrames * sequences && 2 * (detected - kept_tracks_) < kept_;
  if (!are_most_dropped && !are_most_alone) return;
  reporter.Warn(
      fmt::format("most objects {}: are the frames of one recording, are their times in seconds, "
                  "and are their poses right?",
                  are_most_dropped ? "were dropped, since they show in too few frames"
                                   : "match no object of another frame"));
}

FrameObjects RefinedTracks::ObjectsOf(std::size_t frame, const FoundFrame& untracked) const {
  return Visited(frame, untracked).Objects(classes_);
}

}  // namespace frustum::tracking
