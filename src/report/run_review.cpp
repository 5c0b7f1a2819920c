#include "report/run_review.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "core/ordered_map.hpp"
#include "core/spread.hpp"
#include "eval/evaluation.hpp"
#include "report/cards.hpp"
#include "results/output_folder.hpp"

namespace frustum {
namespace {

// What to do with a scene, so that it is read once for all of it.
struct Visit {
  bool scores = false;
  bool pictures = false;
  std::vector<std::size_t> worst;  // Places among the worst objects.
};

struct Finding {
  std::size_t index = 0;
  std::optional<std::vector<ObjectEvaluation>> objects;
  std::optional<std::vector<ObjectMatch>> matches;
  std::string card;
  std::map<std::size_t, std::string> object_cards;
  std::string fault;
};

class Reviewer {
 public:
  Reviewer(const std::filesystem::path& out, const RunSummary& summary, const FrameSource& source,
           std::span<const std::string> ids, const ReviewLimits& limits)
      : output_(out),
        summary_(summary),
        source_(source),
        limits_(limits),
        ids_(ids.begin(), ids.end()),
        is_kitti_(source.Facts().protocol == Protocol::kKitti &&
                  source.Facts().cameras.size() == 1) {
    std::set<std::string_view> skipped;
    for (const SkippedScene& scene : summary.skipped_scenes) skipped.insert(scene.id);
    std::erase_if(ids_, [&](const std::string& id) { return skipped.contains(id); });
    review_.scenes = ids_.size();
    review_.has_points = !ids_.empty() && output_.HasPoints(ids_[0]);
    for (std::size_t k = 0; k < summary.classes.size(); ++k) {
      if (summary.instances[k] > 0) review_.classes.push_back(summary.classes[k]);
    }
  }

  RunReview Run(Reporter& reporter) {
    std::vector<std::size_t> scored;
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      if (source_.HasLabels(ids_[i])) scored.push_back(i);
    }
    review_.labelled_scenes = scored.size();
    if (ids_.empty() || !output_.HasBoxes(ids_[0])) return std::move(review_);
    if (is_kitti_) scored = ReadBoxes(scored);
    if (!is_kitti_ && !review_.has_points) scored.clear();
    review_.on_true_boxes =
        is_kitti_ && (summary_.box_source == "labels" || RepeatTrueBoxes(review_.boxes));
    review_.are_objects_sampled =
        review_.is_ap_sampled || scored.size() > Frames(limits_.object_scenes);

    std::map<std::size_t, Visit> visits;
    for (const std::size_t k : SpreadEvenly(scored.size(), Frames(limits_.object_scenes))) {
      visits[scored[k]].scores = true;
    }
    const bool saves_room = !review_.boxes.empty() && ids_.size() > limits_.pictured_scenes;
    const std::size_t most =
        Frames(limits_.pictured_scenes) - (saves_room ? limits_.worst_objects : 0);
    for (const std::size_t index : SpreadEvenly(ids_.size(), most)) visits[index].pictures = true;
    VisitAll(visits, reporter);

    worst_ = WorstObjects(review_.objects, limits_.worst_objects, review_.has_points);
    review_.object_cards.resize(worst_.size());
    visits.clear();
    for (std::size_t k = 0; k < worst_.size(); ++k) {
      const std::size_t index = std::ranges::find(ids_, worst_[k].scene) - ids_.begin();
      visits[index].worst.push_back(k);
      visits[index].pictures = !review_.scene_cards.contains(index);
    }
    Reporter silent;
    VisitAll(visits, silent);
    return std::move(review_);
  }

 private:
  // How many frames have this many images.
  std::size_t Frames(std::size_t images) const {
    return std::max<std::size_t>(images / std::max<std::size_t>(source_.Facts().cameras.size(), 1),
                                 1);
  }

  // Returns the scenes whose labels and results it could read.
  std::vector<std::size_t> ReadBoxes(std::span<const std::size_t> labelled) {
    struct Read {
      std::size_t index = 0;
      SceneBoxes boxes;
      std::string fault;
    };
    const std::vector<std::size_t> sample = SpreadEvenly(labelled.size(), limits_.ap_scenes);
    review_.is_ap_sampled = sample.size() < labelled.size();
    std::vector<std::size_t> scored;
    OrderedMap(
        sample.size(),
        [&](std::size_t k) {
          Read read{labelled[sample[k]]};
          try {
            read.boxes.truths = source_.ReadLabels(ids_[read.index], 0);
            read.boxes.results = output_.ReadKittiLines(ids_[read.index]);
            read.boxes = Levelled(std::move(read.boxes), ids_[read.index], source_);
          } catch (const std::exception& error) {
            read.fault = error.what();
          }
          return read;
        },
        [&](Read read) {
          if (!read.fault.empty()) {
            review_.faults.emplace(ids_[read.index], read.fault);
            return;
          }
          scored.push_back(read.index);
          review_.boxes.push_back(std::move(read.boxes));
        });
    return scored;
  }

  // Bad labels leave the rest fit to be pictured.
  FrameResult ReadResult(std::size_t index, ImageNeed need, std::string& fault) const {
    const std::string& id = ids_[index];
    FrameResult result{source_.ReadFrame(id, need), index};
    result.found = output_.Read(result.frame, review_.on_true_boxes ? 0 : summary_.min_score);
    if (is_kitti_) result.boxes.results = output_.ReadKittiLines(id);
    if (!source_.HasLabels(id)) return result;
    try {
      result.labels = source_.ReadLidarLabels(id);
      if (is_kitti_) result.boxes.truths = source_.ReadLabels(id, 0);
      result.has_labels = true;
    } catch (const std::exception& error) {
      fault = error.what();
    }
    return result;
  }

  Finding Look(std::size_t index, const Visit& visit) const {
    const CardOptions options{review_.classes, review_.has_points};
    Finding finding{index};
    try {
      const bool is_shown = visit.pictures || !visit.worst.empty();
      const FrameResult result =
          ReadResult(index, is_shown ? ImageNeed::kPixels : ImageNeed::kNothing, finding.fault);
      if (visit.scores && is_kitti_) {
        finding.objects = ScoreObjects(
            result.frame, result.boxes, result.found.point_instances,
            {review_.classes, review_.on_true_boxes ? Pairing::kSameBox : Pairing::kOverlap});
      } else if (visit.scores && result.has_labels) {
        finding.matches = MatchObjects(result.frame, result.labels, result.found,
                                       {.are_labels_in_view = source_.Facts().is_kitti});
      }
      if (visit.pictures) finding.card = FrameCard(result, options);
      for (const std::size_t k : visit.worst) {
        finding.object_cards[k] = ObjectCard(result, worst_[k], options);
      }
    } catch (const std::exception& error) {
      finding.fault = error.what();
    }
    return finding;
  }

  void VisitAll(const std::map<std::size_t, Visit>& by_scene, Reporter& reporter) {
    if (by_scene.empty()) return;
    const std::vector<std::pair<std::size_t, Visit>> visits(by_scene.begin(), by_scene.end());
    OrderedMap(
        "Writing the report", reporter, visits.size(),
        [&](std::size_t k) { return Look(visits[k].first, visits[k].second); },
        [&](Finding finding) {
          if (const auto& objects = finding.objects) {
            ++review_.object_scenes;
            review_.objects.insert(review_.objects.end(), objects->begin(), objects->end());
          }
          if (finding.matches) review_.drive_scores.AddFrame(*finding.matches);
          if (!finding.card.empty()) review_.scene_cards[finding.index] = std::move(finding.card);
          for (auto& [k, card] : finding.object_cards) review_.object_cards[k] = std::move(card);
          if (!finding.fault.empty()) review_.faults.emplace(ids_[finding.index], finding.fault);
        });
  }

  OutputFolder output_;
  const RunSummary& summary_;
  const FrameSource& source_;
  const ReviewLimits& limits_;
  std::vector<std::string> ids_;
  bool is_kitti_;  // Whether the figures are KITTI's.
  std::vector<ObjectEvaluation> worst_;
  RunReview review_;
};

}  // namespace

std::vector<ObjectEvaluation> WorstObjects(std::vector<ObjectEvaluation> objects, std::size_t most,
                                           bool has_points) {
  // Of equals, the one with more points should have been easier.
  std::ranges::stable_sort(objects, {}, [&](const ObjectEvaluation& object) {
    return std::tuple(object.result == 0,
                      object.scores.BoxIou() + (has_points ? object.scores.MaskIou() : 0),
                      -static_cast<double>(object.points));
  });
  const std::size_t missed = std::ranges::count(objects, 0U, &ObjectEvaluation::result);
  const std::size_t found = std::min(objects.size() - missed, most - std::min(missed, most / 4));
  objects.erase(objects.begin() + found, objects.end() - missed);
  objects.resize(std::min(objects.size(), most));
  return objects;
}

RunReview ReviewRun(const std::filesystem::path& out, const RunSummary& summary,
                    const FrameSource& source, std::span<const std::string> ids, Reporter& reporter,
                    const ReviewLimits& limits) {
  return Reviewer(out, summary, source, ids, limits).Run(reporter);
}

}  // namespace frustum
