#include "correct/returned_labels.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "correct/box_changes.hpp"
#include "correct/track_edits.hpp"
#include "geometry/assignment.hpp"
#include "geometry/overlap.hpp"

namespace frustum {
namespace {

// Along a row of parked cars, even another recording's boxes overlap ours a little.
constexpr double kSameBoxIou = 0.6;

bool IsKeptObject(const FrameObject& object) { return object.status == ObjectStatus::kKept; }

// Pairs boxes that may be one object: they overlap, or are of one class and near each other. The
// rows are places in `a`, and the columns in `b`.
std::vector<WeightedPair> PairObjects(std::span<const FrameObject> a,
                                      std::span<const FrameObject> b) {
  constexpr double kFarthestMove = 2;  // In metres.
  constexpr double kLeastIou = 0.1;
  std::vector<WeightedPair> candidates;
  for (std::size_t row = 0; row < a.size(); ++row) {
    for (std::size_t column = 0; column < b.size(); ++column) {
      const LidarBox& ours = a[row].box;
      const LidarBox& theirs = b[column].box;
      const double apart = (ours.center - theirs.center).norm();
      if (apart > kFarthestMove + (ours.size.norm() + theirs.size.norm()) / 2) continue;
      const double iou = IouBirdsEye(ours, theirs);
      const bool is_near =
          apart < kFarthestMove && SameClass(a[row].class_name, b[column].class_name);
      if (iou < kLeastIou && !is_near) continue;
      // A box that has not moved outweighs any two that have, and a kept one a rejected one.
      const double gain = iou * iou + kLeastIou / (1 + apart);
      candidates.push_back({row, column, IsKeptObject(b[column]) ? gain : gain / 2});
    }
  }
  return BestPairs(candidates);
}

struct LabelledFrame {
  ResultFrame* frame = nullptr;
  std::optional<ReturnedLabels> labels{};
  std::vector<const FrameObject*> originals{};  // For each label. Null for one that was added.
};

// The frames of one sequence.
class LabelAdopter {
 public:
  LabelAdopter(const LabelReader& read, std::span<ResultFrame> frames) {
    for (ResultFrame& frame : frames) {
      LabelledFrame& one = frames_.emplace_back(&frame, read(frame.id));
      for (const FrameObject& object : frame.objects) NoteTrack(object);
      if (!one.labels) continue;
      std::erase_if(frame.objects, [](const FrameObject& object) {
        return !IsKeptObject(object) &&
               (object.status == ObjectStatus::kDuplicate || !object.track);
      });
      one.originals.resize(one.labels->objects.size());
      for (const WeightedPair& pair : PairObjects(one.labels->objects, frame.objects)) {
        const FrameObject* original = one.originals[pair.row] = &frame.objects[pair.column];
        if (IouBirdsEye(original->box, one.labels->objects[pair.row].box) > kSameBoxIou)
          ++agreeing_;
      }
      comparable_ += std::min<std::size_t>(one.originals.size(),
                                           std::ranges::count_if(frame.objects, IsKeptObject));
    }
  }

  void Run(std::vector<std::string>& reviewed) {
    SettleIds();
    ForEachLabel([&](const FrameObject& label, const FrameObject*) { NoteTrack(label); });
    for (std::size_t k = 0; k < frames_.size(); ++k) {
      LabelledFrame& one = frames_[k];
      if (!one.labels) continue;
      if (Adopt(*one.labels, one.originals, *one.frame)) reviewed.push_back(one.frame->id);
      if (last_id_) FollowOn(frames_[k == 0 ? 0 : k - 1].frame, *one.frame);
    }
  }

  // How many labels could lie on a box of the results, and how many do.
  std::size_t Comparable() const { return comparable_; }
  std::size_t Agreeing() const { return agreeing_; }

 private:
  void NoteTrack(const FrameObject& object) {
    if (object.track) last_id_ = std::max(last_id_.value_or(0), *object.track);
  }

  int NewId() {
    if (last_id_ == INT_MAX) last_id_ = INT_MAX / 2;
    return last_id_.emplace(last_id_.value_or(0) + 1);
  }

  void ForEachLabel(const auto& visit) {
    for (LabelledFrame& one : frames_) {
      if (!one.labels) continue;
      std::vector<FrameObject>& labels = one.labels->objects;
      for (std::size_t k = 0; k < labels.size(); ++k) visit(labels[k], one.originals[k]);
    }
  }

  // CVAT numbers the tracks anew, and such ids would clash with those of the frames that have no
  // labels. SUSTechPOINTS needs an id for every box, so those of untracked results mean nothing.
  void SettleIds() {
    std::map<int, std::map<int, int>> votes;  // By the label's id and the original's.
    std::map<int, int> uses;
    int agreement = 0;
    ForEachLabel([&](const FrameObject& label, const FrameObject* original) {
      if (!label.track) return;
      ++uses[*label.track];
      if (original == nullptr || !original->track) return;
      ++votes[*label.track][*original->track];
      agreement += label.track == original->track ? 1 : -1;
    });
    const auto count = [](const auto& entry) { return entry.second; };
    if (!last_id_ && std::ranges::count(uses, 1, count) == std::ssize(uses))
      ForEachLabel([](FrameObject& label, const FrameObject*) { label.track.reset(); });
    const auto has_labels = [](const LabelledFrame& one) { return one.labels.has_value(); };
    if (agreement >= 0 || std::ranges::all_of(frames_, has_labels)) return;
    std::map<int, int> ids;
    std::set<int> taken;
    for (const auto& [id, boxes] : uses) {
      const auto best = std::ranges::max_element(votes[id], {}, count);
      ids[id] = best != votes[id].end() && taken.insert(best->first).second ? best->first : NewId();
    }
    ForEachLabel([&](FrameObject& label, const FrameObject*) {
      if (label.track) label.track = ids[*label.track];
    });
  }

  // Returns whether the frame counts as reviewed.
  static bool Adopt(const ReturnedLabels& labels, std::span<const FrameObject* const> originals,
                    ResultFrame& frame) {
    std::vector<FrameObject> objects;
    std::set<int> ids;
    for (const FrameObject& label : labels.objects) {
      if (label.track) ids.insert(*label.track);
    }
    std::ptrdiff_t unchanged = 0;
    for (std::size_t k = 0; k < originals.size(); ++k) {
      const FrameObject& label = labels.objects[k];
      FrameObject& object = objects.emplace_back(originals[k] != nullptr ? *originals[k] : label);
      const bool is_unchanged = originals[k] != nullptr && IsKeptObject(object) &&
                                SameClass(object.class_name, label.class_name) &&
                                CornerGap(object.box, label.box) <= labels.drift;
      object.class_name = label.class_name;
      object.box = label.box;
      if (label.track || ids.contains(object.track.value_or(-1))) object.track = label.track;
      object.is_filled = object.is_filled && is_unchanged;
      if (labels.is_reviewed || !is_unchanged) MarkChecked(object);
      if (is_unchanged) ++unchanged;
    }
    const bool is_changed = unchanged < std::ssize(objects) ||
                            unchanged < std::ranges::count_if(frame.objects, IsKeptObject);
    frame.objects = std::move(objects);
    return labels.is_reviewed || is_changed;
  }

  // A box with no track continues one that was in its place a frame before, or else starts one.
  void FollowOn(const ResultFrame* previous, ResultFrame& frame) {
    std::set<int> ids;
    std::vector<FrameObject> loose;
    std::vector<FrameObject*> places;
    for (FrameObject& object : frame.objects) {
      if (object.track && ids.insert(*object.track).second) continue;
      object.track.reset();
      loose.push_back(object);
      places.push_back(&object);
    }
    std::vector<FrameObject> ended;
    for (const FrameObject& object : previous->objects) {
      if (!IsKeptObject(object) || !object.track || ids.contains(*object.track)) continue;
      LidarBox& box = ended.emplace_back(object).box;
      box.center += object.velocity.value_or(Eigen::Vector3d::Zero()) *
                    (frame.moment.seconds - previous->moment.seconds);
      box = MovedWithTilt(box, frame.Pose().inverse() * previous->Pose());
    }
    for (const WeightedPair& pair : PairObjects(loose, ended))
      places[pair.row]->track = ended[pair.column].track;
    for (FrameObject* object : places) {
      if (!object->track) object->track = NewId();
    }
  }

  std::vector<LabelledFrame> frames_;
  std::optional<int> last_id_;  // Unset while nothing has a track.
  std::size_t comparable_ = 0;
  std::size_t agreeing_ = 0;
};

}  // namespace

std::vector<std::string> ApplyLabels(const LabelReader& read, std::span<ResultFrame> frames,
                                     Reporter& reporter) {
  constexpr std::size_t kLeastTellingLabels = 10;
  std::vector<std::string> reviewed;
  std::size_t comparable = 0;
  std::size_t agreeing = 0;
  for (const std::span<ResultFrame> sequence : SplitSequences(frames)) {
    LabelAdopter adopter(read, sequence);
    adopter.Run(reviewed);
    comparable += adopter.Comparable();
    agreeing += adopter.Agreeing();
  }
  if (comparable >= kLeastTellingLabels && 4 * agreeing < comparable) {
    reporter.Warn(fmt::format(
        "only {} of the labels lie on a box of the results: are they labels of this recording?",
        agreeing));
  }
  return reviewed;
}

std::string EnlistClass(std::vector<std::string>& classes, const std::string& name) {
  const std::optional<int> known = FindClass(classes, name);
  return known ? classes[*known] : classes.emplace_back(name);
}

}  // namespace frustum
