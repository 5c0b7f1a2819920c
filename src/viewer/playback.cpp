#include "viewer/playback.hpp"

#include <algorithm>

#include "results/output_folder.hpp"
#include "sources/sequences.hpp"
#include "sources/split.hpp"
#include "viewer/trails.hpp"

namespace frustum::viewer {
namespace {

class Playback {
 public:
  Playback(const ViewOptions& options, Recorder& recorder)
      : options_(options), recorder_(recorder) {}

  PlaybackSummary Run() {
    std::optional<Split> split;
    for (const std::filesystem::path& path : options_.data) {
      scenes_ = OpenSceneList(path, options_.source);
      if (!options_.results.empty() && scenes_.source)
        scenes_.source->UseMotion(OutputFolder(options_.results).ReadMotion());
      if (!options_.split.empty()) KeepScenesOf(split);
      if (!split && !options_.results.empty() && scenes_.scans.empty()) KeepScenesWithResults();
      if (!options_.results.empty() && scenes_.source)
        OutputFolder(options_.results).SpotCheckScans(*scenes_.source, scenes_.ids);
      RecordList();
    }
    if (split) std::ranges::for_each(split->Unmatched(), [&](auto& scene) { Skip(scene); });
    return summary_;
  }

 private:
  void KeepScenesOf(std::optional<Split>& split) {
    const FrameSource* source = scenes_.source.get();
    if (!split) split = source ? source->OpenSplit(options_.split) : Split(options_.split);
    std::erase_if(scenes_.ids, [&](const std::string& id) {
      return !(source ? source->IsIn(*split, id) : split->Claims(id));
    });
  }

  // A run is usually over one split of its data set.
  void KeepScenesWithResults() {
    const OutputFolder results(options_.results);
    const std::size_t left_out =
        std::erase_if(scenes_.ids, [&](const auto& id) { return !results.HasBoxes(id); });
    if (scenes_.ids.empty()) {
      throw InputError(options_.results, "holds no results of frustum infer for these scenes");
    }
    if (left_out > 0) recorder_.Note(fmt::format("Left out: {} scenes with no result", left_out));
  }

  void RecordList() {
    source_.reset();
    recorder_.UseLayout(!scenes_.source || scenes_.source->Facts().cameras.empty() ? Layout::kCloud
                        : scenes_.source->Facts().cameras.size() > 1 ? Layout::kDrive
                                                                     : Layout::kScene);
    if (!scenes_.source) recorder_.Warn("showing bare clouds: " + scenes_.why_no_source);
    if (scenes_.source) scenes_.source->Announce(recorder_);
    OrderByTime();
    const std::size_t total = scenes_.ids.size();
    for (std::size_t done = 0; done < total; ++done) {
      if (total > 1) recorder_.Progress("Recording scenes", done, total, "");
      RecordScene(scenes_.ids[done]);
      recorder_.Flush();
    }
    if (total > 1) recorder_.Progress("Recording scenes", total, total, "");
  }

  // Sequences follow each other on the clock, with a pause that ends the trails.
  void OrderByTime() {
    constexpr double kPauseSeconds = 5;
    moments_.clear();
    followed_.clear();
    const bool is_tracked = !options_.results.empty() && OutputFolder(options_.results).IsTracked();
    if (!scenes_.source || (scenes_.source->Facts().protocol == Protocol::kKitti && !is_tracked))
      return;
    const auto has_scan = [&](const std::string& id) { return scenes_.source->HasScan(id); };
    if (!std::ranges::all_of(scenes_.ids, has_scan)) return;
    const std::vector<Sequence> sequences = OrderInTime(*scenes_.source, scenes_.ids, recorder_);
    scenes_.ids.clear();
    for (const Sequence& sequence : sequences) {
      const std::vector<TimedFrame>& frames = sequence.frames;
      if (options_.tracks && options_.results.empty() && IsContinuous(*scenes_.source, sequence))
        followed_.push_back(sequence);
      for (const auto& [id, moment] : frames) {
        scenes_.ids.push_back(id);
        moments_[id] = {next_start_ + (moment.seconds - frames[0].moment.seconds),
                        moment.world_from_lidar};
      }
      next_start_ = moments_[frames.back().id].seconds + kPauseSeconds;
    }
  }

  void RecordScene(const std::string& id) {
    recorder_.StartScene(
        id, moments_.contains(id) ? std::optional(moments_[id].seconds) : std::nullopt);
    std::optional<Frame> frame;
    if (!Try(id, [&] { frame = ShowSensors(id); })) return;
    if (frame) {
      ShowTruth(*frame);
      recorder_.Flush();
      // What goes wrong here would go wrong for every scene, so it ends the recording.
      if (!source_) source_ = OpenInstanceSource(scenes_, options_, followed_, recorder_);
      const InstanceSource& source = *source_;
      if (source.find && !Try(id, [&] { ShowInstances(*frame, source.find(*frame)); })) return;
      for (const std::string& line : source.description) recorder_.Describe(line);
    }
    ++summary_.scenes;
  }

  template <typename Step>
  bool Try(const std::string& id, const Step& step) {
    try {
      step();
      return true;
    } catch (const InputError& error) {
      recorder_.Describe(fmt::format("Skipped: {}", error.what()));
      Skip({id, error.what()});
      return false;
    }
  }

  void Skip(const SkippedScene& scene) {
    recorder_.WarnSkipped(summary_.skipped_scenes.emplace_back(scene));
  }

  // Unset where there is only a cloud to show.
  std::optional<Frame> ShowSensors(const std::string& id) {
    if (!scenes_.source) return ShowBareCloud(id, scenes_.why_no_source);
    Frame frame;
    try {
      frame = scenes_.source->ReadFrame(id);
    } catch (const InputError& error) {
      if (!scenes_.scans.contains(id)) throw;
      recorder_.Warn(error.what());
      return ShowBareCloud(id, error.what());
    }
    LogCloud(recorder_, frame);
    if (!frame.views.empty()) LogImages(recorder_, frame);
    std::string line = fmt::format("{} points", frame.cloud.points.size());
    for (const View& view : frame.views) {
      if (!view.image.IsEmpty()) continue;
      line += frame.views.size() == 1 ? ", and no image" : ", no image of " + view.camera;
    }
    recorder_.Describe(line);
    return frame;
  }

  std::nullopt_t ShowBareCloud(const std::string& id, std::string_view reason) {
    const Scan cloud = ReadScan(scenes_.scans.at(id), options_.source.scan_format);
    LogBareCloud(recorder_, cloud);
    recorder_.Describe(fmt::format("{} points", cloud.points.size()));
    recorder_.Describe(fmt::format("Only the cloud is shown: {}", reason));
    recorder_.Describe(
        "Under rerun itself, a flag such as --rig is the variable FRUSTUM_VIEW_RIG.");
    return std::nullopt;
  }

  void ShowTruth(const Frame& frame) {
    if (!scenes_.source->HasLabels(frame.id)) return;
    try {
      const std::vector<FrameObject> labels = scenes_.source->ReadLidarLabels(frame.id);
      LogTruthInCloud(recorder_, labels);
      if (!frame.views.empty()) LogTruthInImages(recorder_, frame, labels);
      recorder_.Describe(fmt::format("Ground truth, in white: {} objects", labels.size()));
    } catch (const InputError& error) {
      recorder_.Describe(fmt::format("No ground truth: {}", error.what()));
      recorder_.Warn(error.what());
    }
  }

  void ShowInstances(const Frame& frame, const ShownInstances& shown) {
    LogInstancesInCloud(recorder_, frame, shown);
    if (!frame.views.empty()) LogInstancesInImages(recorder_, frame, shown);
    if (moments_.contains(frame.id)) trails_.Log(recorder_, moments_[frame.id], shown.found);
    std::string line = fmt::format("Instances: {}", shown.strong.size());
    if (!shown.weak.empty()) line += fmt::format(", and {} weak ones, hidden", shown.weak.size());
    recorder_.Describe(line);
    std::size_t unused = 0;
    for (const std::vector<Detection>& boxes : shown.unused) unused += boxes.size();
    if (unused == 0) return;
    recorder_.Describe(
        fmt::format("2D boxes with no points or of another class, in grey: {}", unused));
  }

  const ViewOptions& options_;
  Recorder& recorder_;
  SceneList scenes_;
  std::vector<Sequence> followed_;
  std::optional<InstanceSource> source_;
  std::map<std::string, Moment> moments_;  // Empty unless the scenes are of a recording.
  double next_start_ = 0;
  Trails trails_;
  PlaybackSummary summary_;
};

}  // namespace

PlaybackSummary RecordScenes(const ViewOptions& options, Recorder& recorder) {
  options.source.Check();
  CheckSegmenterOptions(options.labelling.segmenter);
  return Playback(options, recorder).Run();
}

}  // namespace frustum::viewer
