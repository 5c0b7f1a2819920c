#include "sources/folder/folder_source.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/spread.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "frustum/error.hpp"
#include "sources/folder/kitti_layout.hpp"
#include "sources/folder/scan_list.hpp"
#include "sources/folder/timeline.hpp"
#include "sources/view_labels.hpp"

namespace frustum {

namespace fs = std::filesystem;

FolderSource::FolderSource(const fs::path& folder_or_scan, const SourceOptions& options,
                           Needs needs)
    : label_finder_(options.label_frame), class_map_(options.class_map) {
  Remarks remarks;
  indices_.emplace_back(folder_or_scan, options, needs, remarks);
  const bool is_kitti = !indices_[0].Recordings()[0].rig;
  std::vector<std::string> names;
  for (const View& view : indices_[0].Recordings()[0].rig.value_or(Rig()).cameras)
    names.push_back(view.camera);
  if (!is_kitti && options.camera) {
    throw OptionError(
        "--camera is for KITTI's calibrations: a drive uses every camera of its rig file");
  }
  while (indices_.size() < names.size()) {
    indices_.emplace_back(folder_or_scan, options, needs, remarks, indices_.size());
  }
  const SceneIndex& index = indices_[0];
  facts_ = {.root = index.Root(),
            .cameras = is_kitti ? std::vector{std::string(kUnnamedCamera)} : names,
            .is_kitti = is_kitti,
            .protocol = options.protocol.value_or(is_kitti ? Protocol::kKitti : Protocol::kWhole),
            .is_one_scan = index.IsOneScan(),
            .opens_images = options.opens_images,
            .class_map = options.class_map,
            .remarks = std::move(remarks)};
  if (const Recording& first = index.Recordings()[0].recording;
      first.calibrated == Recording::Calibrated::kByRig)
    facts_.rig = first.calibration;
  for (const RecordingFiles& files : index.Recordings()) {
    const Recording& recording = files.recording;
    facts_.parts.push_back({recording.sequence, recording.root, recording.scans, recording.labels});
  }
  if (!index.IsOneScan()) image_sets_ = FindImageSets(folder_or_scan, index.Root());
  if (!is_kitti) ReadMoments();
  if (!is_kitti) MatchLateCameras();
  ChooseScanReaders();
  OpenLabels(options);
  indices_[0].SettleUps(
      [this](const ScenePaths& paths) { return ReaderOf(paths).Read(paths.scan).scan; },
      facts_.remarks);
  if (!is_kitti || Ids().empty()) return;
  try {
    WarnOfKittiDistortion(index.Find(Ids()[0]).calibration, facts_.remarks);
  } catch (const InputError&) {
    return;  // Reading its frame will name the fault.
  }
}

void FolderSource::OpenLabels(const SourceOptions& options) {
  const bool is_given = !options.label_dir.empty();
  std::map<fs::path, std::vector<std::string>> frames;
  const std::vector<std::string> ids = Ids();
  for (const std::string& id : ids)
    frames[indices_[0].Find(id).files->recording.labels].push_back(id);
  std::map<fs::path, const LabelStore*> stores;
  for (const SourcePart& part : facts_.parts) {
    const LabelStore*& store = stores[part.labels];
    if (store == nullptr)
      store = &label_finder_.Add(part.labels, is_given, *this, frames[part.labels], facts_.remarks);
    labels_.push_back(store);
    if (is_given && part.labels != part.root / options.label_dir)
      facts_.remarks.Note("The labels are those in " + part.labels.string());
  }
  if (!is_given || options.may_lack_labels || labels_[0]->IsYolo() || ids.empty()) return;
  if (std::ranges::none_of(ids, [this](const std::string& id) { return HasLabels(id); }))
    throw NoLabelsFor(facts_.parts[0].labels, *this);
}

void FolderSource::ChooseScanReaders() {
  constexpr std::size_t kSamples = 5;
  const SceneIndex& index = indices_[0];
  const std::vector<std::string> ids = index.Ids();
  for (const RecordingFiles& files : index.Recordings()) {
    if (std::ranges::count(readers_, files.scan_format, &ScanReader::Format) > 0) continue;
    std::vector<fs::path> samples;
    for (const std::string& id : SpreadEvenly(ids, kSamples)) {
      const ScenePaths paths = index.Find(id);
      if (paths.files->scan_format == files.scan_format) samples.push_back(paths.scan);
    }
    if (const std::vector<std::string> own = files.scans.Ids(); samples.empty() && !own.empty()) {
      samples.push_back(files.scans.PathOf(own[0]));
    }
    readers_.emplace_back(files.scan_format, samples, facts_.remarks);
  }
  for (const RecordingFiles& files : index.Recordings()) {
    for (const auto& [mount, scans] : files.lidars) {
      if (further_readers_.contains(mount.name)) continue;
      std::vector<fs::path> samples;
      for (const std::string& id : SpreadEvenly(scans.Ids(), kSamples))
        samples.push_back(scans.PathOf(id));
      further_readers_.try_emplace(mount.name, ScanFormat{files.scan_format.point_width}, samples,
                                   facts_.remarks);
      facts_.lidars.push_back(mount.name);
    }
  }
}

const ScanReader& FolderSource::ReaderOf(const ScenePaths& paths) const {
  return *std::ranges::find(readers_, paths.files->scan_format, &ScanReader::Format);
}

void FolderSource::ReadMoments() {
  std::map<const RecordingFiles*, std::map<std::string, Moment>> timelines;
  for (const RecordingFiles& files : indices_[0].Recordings()) {
    const Recording& recording = files.recording;
    // One scan's line is found by its place among those beside it.
    const SceneFiles scans =
        facts_.is_one_scan ? ListScans(recording, facts_.remarks) : files.scans;
    timelines[&files] = ReadTimeline(recording.root, scans.Ids(), facts_.remarks);
  }
  for (const std::string& id : Ids()) {
    const ScenePaths paths = indices_[0].Find(id);
    moments_[id] = timelines[paths.files][paths.scan_name];
  }
}

void FolderSource::MatchLateCameras() {
  const auto is_late = [](const SceneIndex& index) {
    return std::ranges::any_of(index.Recordings(),
                               [](const auto& files) { return files.time_offset != 0; });
  };
  if (std::ranges::none_of(indices_, is_late)) return;
  Reporter silent;
  for (const auto& [name, frames] : OrderInTime(*this, Ids(), silent)) {
    for (std::size_t camera = 0; camera < indices_.size(); ++camera) {
      const double offset = indices_[camera].Find(frames[0].id).files->time_offset;
      if (offset == 0) continue;
      const std::vector<Shot> shots = MatchShots(frames, offset);
      for (std::size_t k = 0; k < frames.size(); ++k) shots_[{frames[k].id, camera}] = shots[k];
    }
  }
}

void FolderSource::UseMotion(Motion motion) {
  FrameSource::UseMotion(std::move(motion));
  if (!facts_.is_kitti) MatchLateCameras();
}

const Shot* FolderSource::FindShot(const std::string& id, std::size_t camera) const {
  const auto found = shots_.find({id, camera});
  return found == shots_.end() ? nullptr : &found->second;
}

Rig FolderSource::ReadRig(const std::string& id) const {
  Rig rig = indices_[0].ReadRig(id);
  for (std::size_t camera = 0; camera < rig.cameras.size(); ++camera) {
    Transform& pose = rig.cameras[camera].calibration.camera_from_lidar;
    if (const Shot* shot = FindShot(id, camera)) pose = pose * shot->then_from_scan;
  }
  return rig;
}

FrameFiles::OfView FolderSource::FilesOfView(const std::string& id, std::size_t camera) const {
  const Shot* shot = FindShot(id, camera);
  const std::string& frame = shot == nullptr ? id : shot->frame;
  const ScenePaths paths = indices_[camera].Find(frame.empty() ? id : frame);
  if (frame.empty()) return {.calibration = paths.calibration, .stored_with = frame};
  const std::string& sequence = paths.files->recording.sequence;
  std::string image_id = (sequence.empty() ? "" : sequence + '/') + paths.image_name;
  // An image of the scan's name that is paired with another scan is not this frame's.
  if (paths.image.empty()) image_id = paths.files->images.Has(paths.name) ? "" : frame;
  return {paths.image, std::move(image_id), paths.calibration,
          shot == nullptr ? std::nullopt : std::optional(frame)};
}

std::optional<Moment> FolderSource::RecordedMoment(const std::string& id) const {
  const auto found = moments_.find(id);
  return found == moments_.end() ? std::nullopt : std::optional(found->second);
}

FrameFiles FolderSource::FilesOf(const std::string& id) const {
  const ScenePaths paths = indices_[0].Find(id);
  const fs::path& labels = paths.files->recording.labels;
  FrameFiles files{.scan = paths.scan,
                   .labels = {labels / (paths.name + ".txt"), labels / (paths.name + ".json"),
                              labels / fmt::format("{}.txt", SequenceOf(id))}};
  for (std::size_t camera = 0; camera < facts_.cameras.size(); ++camera)
    files.views.push_back(FilesOfView(id, camera));
  return files;
}

std::vector<fs::path> FolderSource::SpareImages(std::size_t camera) const {
  const SceneIndex& index = indices_.at(camera);
  if (index.IsOneScan() || index.Options().max_time_gap) return {};
  std::set<fs::path> spare;
  for (const RecordingFiles& files : index.Recordings()) {
    for (const std::string& id : files.images.Ids()) spare.insert(files.images.PathOf(id));
  }
  for (const std::string& id : index.Ids()) spare.erase(index.Find(id).image);
  return {spare.begin(), spare.end()};
}

std::string FolderSource::Stamp(const std::string& id) const {
  const SourceOptions& options = indices_[0].Options();
  const ScenePaths first = indices_[0].Find(id);

  std::string stamp = fmt::format("{} {} {} {} {} {} {} {} {}", fmt::underlying(facts_.protocol),
                                  FileStamp(first.scan), FileStamp(first.calibration),
                                  FileStamp(LidarCalibrationPath(first.calibration)),
                                  first.files->rig_stamp, ReaderOf(first).Stamp(), options.level,
                                  options.camera_height, options.camera.value_or(-1));
  for (std::size_t camera = 0; camera < indices_.size(); ++camera) {
    const FrameFiles::OfView files = FilesOfView(id, camera);
    stamp +=
        fmt::format(" {} {}", files.image_id, facts_.opens_images ? FileStamp(files.image) : "");
    if (const Shot* shot = FindShot(id, camera))
      stamp += fmt::format(" {}", fmt::join(shot->then_from_scan.matrix().reshaped(), " "));
  }
  for (const auto& [mount, scans] : first.files->lidars) {
    stamp += fmt::format(" {} {}", FileStamp(scans.PathOf(first.scan_name)),
                         further_readers_.at(mount.name).Stamp());
  }
  return stamp + MotionStamp(id);
}

Sweep FolderSource::ReadMainSweep(const std::string& id) const {
  const ScenePaths paths = indices_[0].Find(id);
  return ReaderOf(paths).Read(paths.scan);
}

std::vector<MountedSweep> FolderSource::ReadFurtherSweeps(const std::string& id) const {
  const ScenePaths paths = indices_[0].Find(id);
  std::vector<MountedSweep> sweeps;
  for (const auto& [mount, scans] : paths.files->lidars) {
    if (scans.Has(paths.scan_name))
      sweeps.push_back(
          {mount, further_readers_.at(mount.name).Read(scans.PathOf(paths.scan_name))});
  }
  return sweeps;
}

LabelFinder::Place FolderSource::FindLabels(const std::string& id) const {
  if (const LabelFinder::Place* place = label_finder_.Find(id)) return *place;
  const ScenePaths paths = indices_[0].Find(id);
  const LabelStore& store = *labels_[paths.files - indices_[0].Recordings().data()];
  // A store of several sequences may have this frame's name for another's frame.
  if (labels_.size() > 1 && labels_[0] == labels_[1]) return {&store, id};
  const bool is_by_image = indices_.size() == 1 && !store.Has(paths.name) &&
                           !paths.image_name.empty() && !paths.files->scans.Has(paths.image_name) &&
                           store.Has(paths.image_name);
  return {&store, is_by_image ? paths.image_name : paths.name};
}

bool FolderSource::HasLabels(const std::string& id) const {
  const LabelFinder::Place place = FindLabels(id);
  return place.review != LabelReview::kPassedOver && place.store->Has(place.name);
}

std::vector<std::string> FolderSource::LabelledIds() const {
  const bool is_one_kitti_folder = labels_.size() == 1 && labels_[0]->IsKitti() &&
                                   facts_.is_kitti && facts_.parts[0].sequence.empty() &&
                                   !facts_.is_one_scan;
  std::vector<std::string> ids = Ids();
  const auto is_elsewhere = [this](const std::string& id) {
    return FindLabels(id).store != labels_[0];
  };
  if (is_one_kitti_folder && std::ranges::none_of(ids, is_elsewhere))
    return labels_[0]->KittiIds();  // Also those with no scan.
  std::erase_if(ids, [this](const std::string& id) { return !HasLabels(id); });
  return ids;
}

std::vector<FrameObject> FolderSource::ReadLidarLabels(const std::string& id) const {
  std::vector<FrameObject> labels = LabelFinder::Read(FindLabels(id), ReadBlankFrame(id));
  for (FrameObject& label : labels) class_map_.Rename(label.class_name);
  return labels;
}

std::vector<KittiLabel> FolderSource::ReadViewLabels(const std::string& id, std::size_t camera,
                                                     LabelFields fields) const {
  const LabelFinder::Place place = FindLabels(id);
  const LabelStore& store = *place.store;
  const std::string& name = place.name;
  const ScenePaths paths = indices_.at(camera).Find(id);
  const bool is_calibrated = paths.files->recording.calibrated != Recording::Calibrated::kNot;
  const bool is_kitti = store.IsKitti() && indices_.size() == 1;
  std::vector<KittiLabel> labels;
  std::vector<FrameObject> originals;
  if (is_kitti) {
    labels = store.ReadKitti(name, fields);
  } else {
    const Frame frame = ReadBlankFrame(id);
    originals = LabelFinder::Read(place, frame);
    labels = InCameraFrame(originals, frame.views[camera].calibration, camera);
    if (facts_.protocol == Protocol::kKitti)
      originals.clear();  // As in KITTI, its boxes are upright in the camera.
  }
  if (is_calibrated && std::ranges::any_of(labels, LacksBox2d)) {
    if (is_kitti && fields != LabelFields::kAll) labels = store.ReadKitti(name, LabelFields::kAll);
    ProjectLabels(ReadView(id, camera, ImageNeed::kNothing), labels, originals);
  }
  for (KittiLabel& label : labels) class_map_.Rename(label.detection.class_name);
  return labels;
}

std::vector<KittiLabel> FolderSource::ReadLabels(const std::string& id, std::size_t camera) const {
  return ReadViewLabels(id, camera, LabelFields::kAll);
}

std::vector<Detection> FolderSource::ReadTrueBoxes(const std::string& id,
                                                   std::size_t camera) const {
  return DetectionsOf(ReadViewLabels(id, camera, LabelFields::kClassAndBox2d));
}

std::optional<Split> FolderSource::NamedSplit(const std::string& name) const {
  const fs::path path = image_sets_ / (name + ".txt");
  if (image_sets_.empty() || !fs::exists(path)) return std::nullopt;
  return Split(path);
}

}  // namespace frustum
