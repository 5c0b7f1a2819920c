#include "report/run_review.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <set>

#include "core/ordered_map.hpp"
#include "core/spread.hpp"
#include "eval/evaluation.hpp"
#include "report/cards.hpp"
#include "report/selection.hpp"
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
        ids_(ids.begin(), ids.end()) {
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
    if (source_.Facts().cameras.size() > 1 || source_.Facts().protocol == Protocol::kWhole) {
      review_.protocol = Protocol::kWhole;
      ReviewDrive(output_, summary_, source_, ids_, limits_, review_, reporter);
      return std::move(review_);
    }
    const std::vector<std::size_t> scored = ReadBoxes();
    review_.on_true_boxes = summary_.box_source == "labels" || RepeatTrueBoxes(review_.boxes);
    review_.are_objects_sampled = review_.is_ap_sampled || scored.size() > limits_.object_scenes;

    std::map<std::size_t, Visit> visits;
    for (const std::size_t k : SpreadEvenly(scored.size(), limits_.object_scenes)) {
      visits[scored[k]].scores = true;
    }
    const bool saves_room = !scored.empty() && ids_.size() > limits_.pictured_scenes;
    const std::size_t most = limits_.pictured_scenes - (saves_room ? limits_.worst_objects : 0);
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
  // Returns the scenes whose labels and results it could read.
  std::vector<std::size_t> ReadBoxes() {
    struct Read {
      std::size_t index = 0;
      SceneBoxes boxes;
      std::string fault;
    };
    std::vector<std::size_t> labelled;
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      if (source_.HasLabels(ids_[i])) labelled.push_back(i);
    }
    const std::vector<std::size_t> sample = SpreadEvenly(labelled.size(), limits_.ap_scenes);
    review_.labelled_scenes = labelled.size();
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
  SceneResult ReadResult(std::size_t index, std::string& fault) const {
    const std::string& id = ids_[index];
    SceneResult result{.scene = source_.ReadFrame(id),
                       .index = index,
                       .boxes = {.results = output_.ReadKittiLines(id)}};
    const std::size_t count = result.scene.cloud.points.size();
    result.point_instances = review_.has_points ? output_.ReadPointInstances(id, count)
                                                : std::vector<std::uint16_t>(count);
    if (!source_.HasLabels(id)) return result;
    try {
      result.boxes.truths = source_.ReadLabels(id, 0);
      result.has_labels = true;
    } catch (const std::exception& error) {
      fault = error.what();
    }
    return result;
  }

  Finding Look(std::size_t index, const Visit& visit) const {
    const bool on_true_boxes = review_.on_true_boxes;
    const CardOptions options{
        review_.classes, review_.has_points,
        on_true_boxes ? std::numeric_limits<double>::lowest() : summary_.min_score};
    Finding finding{index};
    try {
      const SceneResult result = ReadResult(index, finding.fault);
      if (visit.scores) {
        finding.objects =
            ScoreObjects(result.scene, result.boxes, result.point_instances,
                         {review_.classes, on_true_boxes ? Pairing::kSameBox : Pairing::kOverlap});
      }
      if (visit.pictures) finding.card = SceneCard(result, options);
      for (const std::size_t k : visit.worst) {
        finding.object_cards[k] = ObjectCard(result, worst_[k], options);
      }
    } catch (const std::exception& error) {
      finding.fault = error.what();
    }
    return finding;
  }

  void VisitAll(const std::map<std::size_t, Visit>& by_scene, Reporter& reporter) {
    constexpr std::string_view kTask = "Writing the report";
    if (by_scene.empty()) return;
    const std::vector<std::pair<std::size_t, Visit>> visits(by_scene.begin(), by_scene.end());
    std::size_t done = 0;
    reporter.Progress(kTask, done, visits.size(), "");
    OrderedMap(
        visits.size(), [&](std::size_t k) { return Look(visits[k].first, visits[k].second); },
        [&](Finding finding) {
          if (const auto& objects = finding.objects) {
            ++review_.object_scenes;
            review_.objects.insert(review_.objects.end(), objects->begin(), objects->end());
          }
          if (!finding.card.empty()) review_.scene_cards[finding.index] = std::move(finding.card);
          for (auto& [k, card] : finding.object_cards) review_.object_cards[k] = std::move(card);
          if (!finding.fault.empty()) review_.faults.emplace(ids_[finding.index], finding.fault);
          reporter.Progress(kTask, ++done, visits.size(), "");
        });
  }

  OutputFolder output_;
  const RunSummary& summary_;
  const FrameSource& source_;
  const ReviewLimits& limits_;
  std::vector<std::string> ids_;
  std::vector<ObjectEvaluation> worst_;
  RunReview review_;
};

}  // namespace

RunReview ReviewRun(const std::filesystem::path& out, const RunSummary& summary,
                    const FrameSource& source, std::span<const std::string> ids, Reporter& reporter,
                    const ReviewLimits& limits) {
  return Reviewer(out, summary, source, ids, limits).Run(reporter);
}

}  // namespace frustum
