#include "witness/hearing.hpp"

#include <algorithm>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "frustum/error.hpp"
#include "geometry/overlap.hpp"
#include "scan/up.hpp"
#include "witness/follow.hpp"
#include "witness/look_plan.hpp"

namespace frustum::witness {
namespace {

// What only a camera found is followed through many frames, so it must be a sure find.
constexpr double kLeastFindScore = 0.75;

// What one frame's images showed.
struct Searched {
  std::vector<Look> looks;
  std::vector<std::vector<Testimony>> testimonies;  // For each look.
  std::vector<FrameObject> finds;
};

// A thread that waits within one frame takes up no other, so few scans and images are held at once.
void ForEachFrame(std::size_t count, const auto& work) {
  tbb::parallel_for(
      std::size_t{0}, count,
      [&](std::size_t k) { tbb::this_task_arena::isolate([&] { work(k); }); },
      tbb::simple_partitioner());
}

StretchFrame ProposeIn(const TimedFrame& timed, const Means& means) {
  StretchFrame proposed{.blank = {.id = timed.id}};
  proposed.has_image.resize(means.source.Facts().cameras.size());
  try {
    Frame frame = means.source.ReadFrame(timed.id, ImageNeed::kNothing, &proposed.broken_images);
    SettleUp(frame);
    Boxes3d given = means.detector.Detect3d(timed.id);
    proposed.proposals = given ? std::move(*given) : means.labeller.ProposeInScan(frame);
    frame.cloud = {};
    proposed.blank = std::move(frame);
    const FrameFiles files = means.source.FilesOf(timed.id);
    for (std::size_t k = 0; k < files.views.size(); ++k) {
      proposed.has_image[k] =
          means.detector.Needs() != ImageNeed::kPixels || !files.views[k].image.empty();
    }
  } catch (const InputError&) {
    proposed.fault = std::current_exception();
  }
  proposed.broken_images.clear();  // Labelling the frame will name those.
  proposed.blank.moment = timed.moment;
  return proposed;
}

// Without those that score too little to show an object, or that repeat a box on a proposal.
void KeepFinders(std::vector<Detection>& left, std::span<const Testimony> testimonies) {
  constexpr double kRepeatIou = 0.5;
  for (Detection& box : left) {
    const auto is_repeated = [&](const Testimony& one) {
      return one.sighting && Iou2d(one.sighting->box, box.box) > kRepeatIou;
    };
    if (box.score < kLeastBackingScore || std::ranges::any_of(testimonies, is_repeated))
      box.class_name.clear();
  }
}

Searched Search(StretchFrame& proposed, std::span<const std::size_t> views, const Means& means) {
  Frame frame = proposed.blank;
  frame.cloud = means.source.ReadCloud(frame.id);
  for (const std::size_t view : views) {
    means.source.AddImage(frame.id, view, means.detector.Needs(), frame.views[view],
                          &proposed.broken_images);
  }
  FrameDetections all = means.detector.DetectAll(frame);
  FrameDetections left(all.size());
  Searched searched;
  for (const std::size_t view : views) {
    // A stored file that is missing, or an image that is broken, says nothing of what is there.
    if (all[view].empty() && frame.views[view].image.IsEmpty()) continue;
    searched.looks.push_back(
        {frame.id, view, frame.views[view].calibration, all[view], proposed.proposals});
    if (const Image& image = frame.views[view].image; !image.IsEmpty())
      searched.looks.back().brightest = std::ranges::max(image.rgb);
    left[view] = std::move(all[view]);
    searched.testimonies.push_back(Testify(frame, view, proposed.proposals, left[view],
                                           means.detector_classes,
                                           means.labeller.GetProposer().Options()));
    KeepFinders(left[view], searched.testimonies.back());
  }
  searched.finds =
      means.labeller.Label(std::move(frame), left, std::vector<FrameObject>()).found.objects;
  std::erase_if(searched.finds,
                [](const FrameObject& one) { return one.status != ObjectStatus::kKept; });
  return searched;
}

// Calls `visit` with the frame, the view, the proposal's place and the testimony.
void ForEachTestimony(std::span<const Searched> searches, Stretch& stretch, const auto& visit) {
  for (std::size_t frame = 0; frame < searches.size(); ++frame) {
    const Searched& searched = searches[frame];
    for (std::size_t look = 0; look < searched.looks.size(); ++look) {
      for (std::size_t k = 0; k < searched.testimonies[look].size(); ++k)
        visit(stretch.frames[frame], searched.looks[look].view, k, searched.testimonies[look][k]);
    }
  }
}

void Weigh(std::span<const Searched> searches, const Means& means, Stretch& stretch) {
  std::vector<Credibility> cameras(means.source.Facts().cameras.size());
  ForEachTestimony(searches, stretch,
                   [&](StretchFrame& frame, std::size_t view, std::size_t k,
                       const Testimony& said) { cameras[view].Hear(frame.proposals[k], said); });
  std::vector<Verdict> verdicts(stretch.chains);
  ForEachTestimony(
      searches, stretch,
      [&](StretchFrame& frame, std::size_t view, std::size_t k, const Testimony& said) {
        verdicts[frame.chains[k]].Hear(said, cameras[view].MayRefute());
        if (said.sighting) frame.proposals[k].sightings.push_back(*said.sighting);
      });
  std::vector<CameraFind> finds;
  for (std::size_t frame = 0; frame < searches.size(); ++frame) {
    for (const FrameObject& object : searches[frame].finds) {
      if (object.score >= kLeastFindScore && !cameras[object.sightings[0].view].IsLost())
        finds.push_back({frame, object});
    }
  }
  FollowFinds(finds, means.source, means.labeller, stretch, verdicts);
  for (StretchFrame& frame : stretch.frames) {
    for (std::size_t k = 0; k < frame.chains.size(); ++k) {
      if (frame.chains[k] < verdicts.size()) verdicts[frame.chains[k]].Apply(frame.proposals[k]);
    }
  }
}

}  // namespace

HeardStretch HearStretch(std::span<const TimedFrame> frames, const Means& means) {
  HeardStretch heard{{std::vector<StretchFrame>(frames.size())}};
  Stretch& stretch = heard.stretch;
  ForEachFrame(frames.size(),
               [&](std::size_t k) { stretch.frames[k] = ProposeIn(frames[k], means); });
  stretch.Link();
  const LookPlan plan = PlanLooks(stretch, means.pace);
  std::vector<Searched> searches(frames.size());
  ForEachFrame(frames.size(), [&](std::size_t k) {
    try {
      if (!plan[k].empty()) searches[k] = Search(stretch.frames[k], plan[k], means);
    } catch (const InputError&) {
      stretch.frames[k].fault = std::current_exception();
    }
  });
  Weigh(searches, means, stretch);
  for (Searched& searched : searches)
    std::ranges::move(searched.looks, std::back_inserter(heard.looks));
  return heard;
}

}  // namespace frustum::witness
