#include "sources/nuscenes/nuscenes_source.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/nuscenes/nuscenes_names.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"
#include "sources/class_map.hpp"
#include "sources/label_finder.hpp"
#include "sources/nuscenes/nuscenes_tables.hpp"
#include "sources/view_labels.hpp"

namespace frustum {
namespace nuscenes {
namespace {

namespace fs = std::filesystem;

// A point is x, y, z, an intensity up to 255 and the number of its beam.
const ScanFormat kPublishedScans{5, 255};

bool IsThere(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool HoldsTables(const fs::path& folder) {
  return IsThere(folder / "sample_data.json") && IsThere(folder / "calibrated_sensor.json");
}

std::string IdOf(const Capture& scan) {
  const fs::path stem = fs::path(scan.file).stem();
  return stem.extension() == ".pcd" ? stem.stem() : stem;
}

class Source final : public FrameSource {
 public:
  Source(const NuscenesPlace& place, SourceOptions options)
      : place_(place),
        options_(std::move(options)),
        class_map_(options_.class_map),
        tables_(ReadTables(place.tables)),
        facts_{.root = place.root,
               .parts = {{.root = place.root, .labels = place.tables}},
               .is_bound_to_poses = true,
               .protocol = options_.protocol.value_or(Protocol::kWhole),
               .opens_images = options_.opens_images,
               .class_map = options_.class_map} {
    ListFrames();
    ListCameras();
    for (const char* table : {"calibrated_sensor.json", "ego_pose.json", "sample_data.json"}) {
      tables_stamp_ += FileStamp(place.tables / table) + ' ';
    }
    if (!options_.label_dir.empty()) OpenGivenLabels(place.root / options_.label_dir);
  }

  const SourceFacts& Facts() const override { return facts_; }
  std::vector<std::string> Ids() const override {
    std::vector<std::string> ids;
    ids.reserve(frames_.size());
    for (const auto& [id, entry] : frames_) ids.push_back(id);
    return ids;
  }
  bool HasScan(const std::string& id) const override { return frames_.contains(id); }

  std::string SequenceName(const std::string& id) const override { return Find(id).sample->scene; }
  std::string SampleToken(const std::string& id) const override { return Find(id).token; }

  FrameFiles FilesOf(const std::string& id) const override {
    const Entry& entry = Find(id);
    FrameFiles files{.scan = place_.root / entry.scan->file,
                     .labels = {place_.tables / "sample_annotation.json"}};
    for (const std::string& camera : facts_.cameras) {
      const Capture* image = CaptureOf(*entry.sample, camera);
      const fs::path path = image == nullptr ? fs::path() : place_.root / image->file;
      files.views.push_back(
          {IsThere(path) ? path : fs::path(), path.stem(), place_.tables / "sample_data.json"});
    }
    return files;
  }

  std::string Stamp(const std::string& id) const override {
    const FrameFiles files = FilesOf(id);
    std::string stamp = fmt::format(
        "{} {}{} {} {} {} {}", fmt::underlying(facts_.protocol), tables_stamp_,
        FileStamp(files.scan), options_.scan_format.point_width.value_or(0),
        options_.scan_format.intensity_max.value_or(0), options_.level, options_.camera_height);
    for (const Capture* scan : FurtherScans(id)) stamp += ' ' + FileStamp(place_.root / scan->file);
    stamp += MotionStamp(id);
    if (!options_.opens_images) return stamp;
    for (const FrameFiles::OfView& view : files.views) stamp += ' ' + FileStamp(view.image);
    return stamp;
  }

  // The vehicle moves between the scan and each image, so this differs from frame to frame.
  Rig ReadRig(const std::string& id) const override {
    const Entry& entry = Find(id);
    Rig rig{.up = tables_.mounts[entry.scan->mount].ego_from_sensor.linear().row(2)};
    for (const std::string& camera : facts_.cameras) {
      rig.cameras.push_back(
          {.camera = camera, .calibration = Calibrate(entry, rig.cameras.size())});
    }
    return rig;
  }

  // The test split's table is empty.
  bool HasLabels(const std::string& id) const override {
    if (!given_labels_) return HasScan(id) && !Labels().of_sample.empty();
    const LabelFinder::Place* place = given_labels_->Find(id);
    return place != nullptr && place->review != LabelReview::kPassedOver;
  }
  std::vector<std::string> LabelledIds() const override {
    std::vector<std::string> ids = Ids();
    std::erase_if(ids, [this](const std::string& id) { return !HasLabels(id); });
    return ids;
  }

  std::vector<FrameObject> ReadLidarLabels(const std::string& id) const override {
    std::vector<FrameObject> labels = given_labels_ ? ReadGivenLabels(id) : ReadAnnotated(Find(id));
    for (FrameObject& label : labels) class_map_.Rename(label.class_name);
    return labels;
  }

  std::vector<KittiLabel> ReadLabels(const std::string& id, std::size_t camera) const override {
    return LabelsInView(ReadLidarLabels(id), {.calibration = ReadCalibration(id, camera)});
  }

  // An official split, or one scene.
  std::optional<Split> NamedSplit(const std::string& name) const override {
    std::vector<std::string> scenes = ScenesOfSplit(name);
    if (scenes.empty()) scenes = {name};
    const bool has_scenes = std::ranges::any_of(
        scenes, [this](const std::string& scene) { return scenes_.contains(scene); });
    if (!has_scenes && name != "train" && name != "val" && scenes.size() > 1) {
      throw InputError(place_.tables, fmt::format("has no scan of the split {}", name));
    }
    std::erase_if(scenes, [this](const std::string& scene) { return !scenes_.contains(scene); });
    return has_scenes ? std::optional(Split(name, scenes)) : std::nullopt;
  }

  bool IsIn(Split& split, const std::string& id) const override {
    return split.Claims(id, Find(id).sample->scene);
  }

 private:
  struct Entry {
    std::string token;
    const Sample* sample = nullptr;
    const Capture* scan = nullptr;
  };

  Sweep Read(const Capture& scan) const {
    Reporter silent;
    return ScanReader(options_.scan_format.Or(kPublishedScans), {}, silent)
        .Read(place_.root / scan.file);
  }

  Sweep ReadMainSweep(const std::string& id) const override { return Read(*Find(id).scan); }

  // Each has the vehicle's pose at its own time.
  std::vector<MountedSweep> ReadFurtherSweeps(const std::string& id) const override {
    std::vector<MountedSweep> sweeps;
    for (const Capture* scan : FurtherScans(id)) {
      sweeps.push_back({{tables_.mounts[scan->mount].channel,
                         WorldFrom(*Find(id).scan).inverse() * WorldFrom(*scan)},
                        Read(*scan)});
    }
    return sweeps;
  }

  std::vector<const Capture*> FurtherScans(const std::string& id) const {
    std::vector<const Capture*> scans;
    for (const std::string& lidar : facts_.lidars) {
      const Capture* scan = CaptureOf(*Find(id).sample, lidar);
      if (scan != nullptr && IsThere(place_.root / scan->file)) scans.push_back(scan);
    }
    return scans;
  }

  std::optional<Moment> RecordedMoment(const std::string& id) const override {
    return Moment{Find(id).scan->seconds, WorldFrom(*Find(id).scan)};
  }

  void OpenGivenLabels(const fs::path& path) {
    given_labels_.emplace(options_.label_frame)
        .Add(path, /*is_given=*/true, *this, Ids(), facts_.remarks);
    facts_.parts[0].labels = path;
    if (!options_.may_lack_labels && LabelledIds().empty()) throw NoLabelsFor(path, *this);
  }

  std::vector<FrameObject> ReadGivenLabels(const std::string& id) const {
    const LabelFinder::Place* place = given_labels_ ? given_labels_->Find(id) : nullptr;
    if (place == nullptr)
      throw InputError(facts_.parts[0].labels, "has no labels for " + Quoted(id));
    return LabelFinder::Read(*place, ReadBlankFrame(id));
  }

  std::vector<FrameObject> ReadAnnotated(const Entry& entry) const {
    const Annotations& all = Labels();
    const auto found = all.of_sample.find(entry.token);
    if (found == all.of_sample.end()) return {};
    const Transform lidar_from_world = WorldFrom(*entry.scan).inverse();
    std::vector<FrameObject> labels;
    for (const Annotation& box : found->second) {
      const Eigen::Quaterniond turn = Eigen::Quaternionf(box.rotation.data()).cast<double>();
      labels.push_back(
          {.class_name = all.classes[box.class_index],
           .box = {lidar_from_world * box.center, Eigen::Vector3f(box.size.data()).cast<double>(),
                   lidar_from_world.linear() * turn.normalized().toRotationMatrix()},
           .track = box.track});
    }
    return labels;
  }

  Calibration Calibrate(const Entry& entry, std::size_t camera) const {
    const Capture* own = CaptureOf(*entry.sample, facts_.cameras.at(camera));
    Capture image = own != nullptr ? *own : *usual_images_[camera];
    if (own == nullptr) image.world_from_ego = entry.scan->world_from_ego;
    const Mount& mount = tables_.mounts[image.mount];
    const Transform& ego_from_lidar = tables_.mounts[entry.scan->mount].ego_from_sensor;
    try {
      // The vehicle's frame is level, and starts on the road.
      Calibration calibration = MakeCalibration(
          {mount.camera_matrix, WorldFrom(image).inverse() * WorldFrom(*entry.scan), mount.lens,
           ego_from_lidar.linear().row(2), std::max(ego_from_lidar.translation().z(), 0.0)});
      calibration.image_width = image.height > 0 ? image.width : 0;
      calibration.image_height = image.width > 0 ? image.height : 0;
      options_.Adjust(calibration);
      return calibration;
    } catch (const OptionError& error) {
      throw InputError(place_.tables, fmt::format("for {}, {}", Quoted(image.file), error.what()));
    }
  }

  const Capture* CaptureOf(const Sample& sample, const std::string& channel) const {
    const auto found = std::ranges::find(sample.captures, channel, [this](const Capture& capture) {
      return std::string_view(tables_.mounts[capture.mount].channel);
    });
    return found == sample.captures.end() ? nullptr : &*found;
  }

  Transform WorldFrom(const Capture& capture) const {
    return capture.world_from_ego * tables_.mounts[capture.mount].ego_from_sensor;
  }

  // Returns the main LiDAR. Lyft's vehicles have three, and TIER IV joins several into one.
  std::string ChooseLidars() {
    std::set<std::string> channels;
    for (const Mount& mount : tables_.mounts) {
      if (mount.is_lidar) channels.insert(mount.channel);
    }
    if (channels.contains("LIDAR_CONCAT")) return "LIDAR_CONCAT";
    const fs::path sensors = place_.tables / "sensor.json";
    if (channels.empty()) throw InputError(sensors, "lists no LiDAR in use");
    std::string main = channels.contains("LIDAR_TOP") ? "LIDAR_TOP" : *channels.begin();
    channels.erase(main);
    for (const std::string& channel : channels) {
      if (!SuitsFolder(channel))
        throw InputError(sensors, "the channel " + Quoted(channel) + " cannot name a folder");
      facts_.lidars.push_back(channel);
    }
    if (!channels.empty()) {
      facts_.remarks.Note(fmt::format("The boxes are in the frame of {}, to which {} is added",
                                      main, fmt::join(channels, " and ")));
    }
    return main;
  }

  void ListFrames() {
    const std::string lidar = ChooseLidars();
    std::set<std::string> absent;
    for (const auto& [token, sample] : tables_.samples) {
      const Capture* scan = CaptureOf(sample, lidar);
      if (scan == nullptr) continue;
      if (!IsThere(place_.root / scan->file)) {
        absent.insert(scan->file);
      } else if (frames_.emplace(IdOf(*scan), Entry{token, &sample, scan}).second) {
        scenes_.insert(sample.scene);
      } else {
        throw InputError(place_.tables / "sample_data.json",
                         "has two samples whose scans are named " + Quoted(IdOf(*scan)));
      }
    }
    const std::string example = absent.empty() ? "" : ", such as " + *absent.begin();
    if (frames_.empty()) {
      throw InputError(place_.root, "holds none of the scans that its tables list" + example);
    }
    if (absent.empty()) return;
    facts_.remarks.Note(fmt::format("Left out: {} of the {} samples, whose scans are absent{}",
                                    absent.size(), absent.size() + frames_.size(), example));
  }

  void ListCameras() {
    std::map<std::string, const Capture*> first_images;
    for (const auto& [id, entry] : frames_) {
      for (const Capture& capture : entry.sample->captures) {
        const Mount& mount = tables_.mounts[capture.mount];
        if (mount.is_camera) first_images.emplace(mount.channel, &capture);
      }
    }
    if (first_images.size() > kMaxCameras) {
      throw InputError(place_.tables, fmt::format("has {} cameras, but the limit is {}",
                                                  first_images.size(), kMaxCameras));
    }
    for (const auto& [camera, image] : first_images) {
      facts_.cameras.push_back(camera);
      usual_images_.push_back(image);
    }
  }

  const Entry& Find(const std::string& id) const {
    const auto found = frames_.find(id);
    if (found == frames_.end()) throw InputError(place_.root, "has no frame " + Quoted(id));
    return found->second;
  }

  // A broken table is no fault of one frame, and must not be read again for each.
  const Annotations& Labels() const {
    const std::scoped_lock lock(mutex_);
    try {
      if (!annotations_) annotations_ = ReadAnnotations(place_.tables);
    } catch (const InputError& error) {
      throw Error(error.what());
    }
    return *annotations_;
  }

  NuscenesPlace place_;
  SourceOptions options_;
  ClassMap class_map_;
  Tables tables_;
  SourceFacts facts_;
  std::map<std::string, Entry> frames_;
  std::set<std::string> scenes_;
  // For each camera, what stands in where a sample has no row for it.
  std::vector<const Capture*> usual_images_;
  std::optional<LabelFinder> given_labels_;  // They take the place of the tables' own.
  std::string tables_stamp_;
  mutable std::mutex mutex_;
  mutable std::optional<Annotations> annotations_;
};

}  // namespace
}  // namespace nuscenes

std::optional<NuscenesPlace> FindNuscenesTables(const std::filesystem::path& folder) {
  if (nuscenes::HoldsTables(folder)) return {{(folder / "..").lexically_normal(), folder}};
  std::vector<std::string> versions;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::error_code ignored; entry->is_directory(ignored) && nuscenes::HoldsTables(*entry)) {
      versions.push_back(entry->path());
    }
  }
  if (versions.empty()) return std::nullopt;
  if (versions.size() == 1) return {{folder, versions[0]}};
  std::ranges::sort(versions);
  throw InputError(folder,
                   fmt::format("holds several versions of nuScenes' tables, so name one: {}",
                               fmt::join(versions, ", ")));
}

std::unique_ptr<FrameSource> OpenNuscenes(const NuscenesPlace& place,
                                          const SourceOptions& options) {
  const bool names_files = !options.scan_dir.empty() || !options.image_dir.empty() ||
                           !options.calib_dir.empty() || !options.image.empty() ||
                           !options.pairs.empty() || options.max_time_gap || options.camera ||
                           !options.scan_format.intensity_field.empty() ||
                           (options.label_frame && options.label_dir.empty());
  if (names_files) {
    throw OptionError(
        "nuScenes' tables say which files belong together and what they hold, so the flags for "
        "folders of "
        "scans, images and calibrations, for pairs, fields and --camera do not apply");
  }
  return std::make_unique<nuscenes::Source>(place, options);
}

}  // namespace frustum
