#include "propose/stored_boxes.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/frame_id.hpp"
#include "core/image_bounds.hpp"
#include "frustum/error.hpp"
#include "geometry/straightening.hpp"
#include "io/text.hpp"
#include "sources/label_source.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// From a frame's id to the name that its boxes are under. Empty for none.
using Naming = std::function<std::string(const std::string&)>;

struct CameraBoxes {
  BoxFiles files{.has = [](const std::string& /*name*/) { return false; }};
  Naming naming;

  std::vector<KittiLabel> Read(const std::string& id) const {
    const std::string name = naming(id);
    return name.empty() || !files.has(name) ? std::vector<KittiLabel>() : files.read(name);
  }

  // What the boxes are measured in: a rectangle that stands for the image. Unset for its pixels.
  std::optional<Box2d> Canvas(const std::string& id) const {
    if (files.in_shares) return Box2d{0, 0, 1, 1};
    return files.declared_size ? files.declared_size(naming(id)) : std::nullopt;
  }
};

// A resized image's sides are rounded.
bool HaveSameProportions(const Box2d& a, const Box2d& b) {
  return std::abs(a.right * b.bottom / b.right - a.bottom) <= 1 + 0.005 * a.bottom;
}

class FileDetector : public Detector {
 public:
  FileDetector(std::vector<CameraBoxes> cameras, const BoxOptions& options, bool opens_images)
      : cameras_(std::move(cameras)),
        origin_(options.boxes),
        stretches_(options.format.stretches),
        opens_images_(opens_images) {}

  // Boxes in pixels would miss their objects if the images were not of the calibration's size.
  ImageNeed Needs() const override {
    const auto has_pixels = [](const CameraBoxes& one) {
      return !one.files.in_shares && !one.files.first_name.empty();
    };
    return std::ranges::any_of(cameras_, has_pixels) ? ImageNeed::kSize : ImageNeed::kNothing;
  }

  std::vector<Detection> Detect(const std::string& id, std::size_t camera,
                                const View& view) const override {
    return DetectionsOf(ReadInPixels(id, camera, view));
  }

  std::string Stamp(const std::string& id) const override {
    std::string stamp;
    for (const CameraBoxes& camera : cameras_) {
      stamp += StampOf(DetectionsOf(camera.Read(id))) + '\n';
      if (const std::optional<Box2d> canvas = camera.Canvas(id)) {
        stamp += fmt::format("{} {}\n", canvas->right, canvas->bottom);
      }
    }
    return stamp;
  }

 private:
  // Where no image is opened, only the principal point tells its size.
  static void RequireLikelySize(const std::string& id, const Box2d& canvas, const View& view,
                                bool in_shares) {
    const Box2d likely = ImageBounds(view);
    if (!in_shares && std::abs(likely.right / canvas.right - 1) < 0.1 &&
        std::abs(likely.bottom / canvas.bottom - 1) < 0.2)
      return;
    throw InputError(id,
                     "its boxes must be scaled to the image's size, and --no-color opens no image: "
                     "state the width and height in the calibration, or leave that flag out");
  }

  std::vector<KittiLabel> ReadInPixels(const std::string& id, std::size_t camera,
                                       const View& view) const {
    const CameraBoxes& boxes = cameras_.at(camera);
    std::vector<KittiLabel> detections = boxes.Read(id);
    const std::optional<Box2d> canvas = detections.empty() ? std::nullopt : boxes.Canvas(id);
    const std::optional<Box2d> image = KnownImageBounds(view);
    if (canvas && !image && !opens_images_)
      RequireLikelySize(id, *canvas, view, boxes.files.in_shares);
    if (!canvas || canvas == image || (!image && !boxes.files.in_shares)) return detections;
    if (!image) {
      throw InputError(id,
                       "YOLO boxes need the image's size, and there is neither an image nor a "
                       "width and height in the calibration");
    }
    if (!boxes.files.in_shares && !stretches_ && !HaveSameProportions(*canvas, *image)) {
      throw InputError(
          origin_, fmt::format("has boxes for an image of {} x {} pixels, but that of {} has {} x "
                               "{}. If it was stretched, and neither padded, cut nor turned, pass "
                               "--stretch-boxes",
                               canvas->right, canvas->bottom, id, image->right, image->bottom));
    }
    const double across = image->right / canvas->right;
    const double down = image->bottom / canvas->bottom;
    for (KittiLabel& label : detections) {
      Box2d& box = label.detection.box;
      box = {box.left * across, box.top * down, box.right * across, box.bottom * down};
    }
    return detections;
  }

  std::vector<CameraBoxes> cameras_;
  std::string origin_;
  bool stretches_;
  bool opens_images_;
};

class BoxOpener {
 public:
  BoxOpener(const BoxOptions& options, const FrameSource& source, std::span<const std::string> ids,
            Reporter& reporter)
      : options_(options),
        source_(source),
        facts_(source.Facts()),
        ids_(ids),
        reporter_(reporter) {}

  std::unique_ptr<Detector> Open() {
    const fs::path path = options_.PathIn(facts_.parts[0]);
    is_by_camera_ =
        !facts_.is_kitti && std::ranges::any_of(facts_.cameras, [&](const auto& camera) {
          return fs::exists(PlaceOf(path, camera));
        });
    if (!is_by_camera_ && facts_.cameras.size() > 1) RequireImageNamesToDiffer(path);
    std::vector<CameraBoxes> cameras(facts_.cameras.size());
    std::set<std::string> class_origins;
    Remarks notes;
    for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
      BoxFiles& files = cameras[camera].files;
      files = is_by_camera_ || camera == 0 ? OpenFiles(camera) : cameras[0].files;
      if (!files.class_origin.empty() && class_origins.insert(files.class_origin).second) {
        reporter_.Note("The boxes' class names are from " + files.class_origin);
      }
      cameras[camera].naming = ChooseNaming(files, camera);
      if (!files.note.empty()) notes.Note(files.note);
      NoteResizing(cameras[camera], camera, notes);
      WarnOfSlant(camera, notes);
      if (files.in_shares) RequireCalibratedSize(camera);
    }
    notes.Tell(reporter_);
    return std::make_unique<FileDetector>(std::move(cameras), options_, facts_.opens_images);
  }

 private:
  // A camera's folder, or its file of COCO results.
  static fs::path PlaceOf(const fs::path& boxes, const std::string& camera) {
    const fs::path file = boxes / (camera + ".json");
    return fs::exists(file) ? file : boxes / camera;
  }

  fs::path PathOf(const SourcePart& part, std::size_t camera) const {
    return is_by_camera_ ? PlaceOf(options_.PathIn(part), facts_.cameras[camera])
                         : options_.PathIn(part);
  }

  void NoteResizing(const CameraBoxes& boxes, std::size_t camera, Reporter& notes) const {
    if (!boxes.files.declared_size || boxes.files.in_shares) return;
    try {
      const auto id = std::ranges::find_if(
          ids_, [&](const auto& one) { return boxes.Canvas(one).has_value(); });
      if (id == ids_.end()) return;
      const Box2d canvas = boxes.Canvas(*id).value_or(Box2d());
      const Box2d image =
          KnownImageBounds(source_.ReadView(*id, camera, ImageNeed::kNothing)).value_or(canvas);
      if (image == canvas || !HaveSameProportions(canvas, image)) return;
      notes.Warn(
          fmt::format("the boxes are for images of {} x {} pixels, and are scaled to {} x {}",
                      canvas.right, canvas.bottom, image.right, image.bottom));
    } catch (const InputError&) {
      return;  // Reading its frame will name the fault.
    }
  }

  // Shares of a cut image would miss their objects. Nothing else uses the images, so one must do.
  void RequireCalibratedSize(std::size_t camera) const {
    try {
      const ImageFile readable(source_.FilesOf(ids_[0]).views[camera].image);
    } catch (const InputError&) {
      return;
    }
    if (!facts_.is_kitti) source_.ReadView(ids_[0], camera, ImageNeed::kSize);
  }

  void WarnOfSlant(std::size_t camera, Reporter& notes) const {
    if (facts_.is_kitti ||
        !Straightening(source_.ReadRig(ids_[0]).cameras[camera]).IsOblique(kMuchSlant))
      return;
    notes.Warn(
        fmt::format("the camera {} is rolled by an odd angle, so boxes in its slanted images fit "
                    "their objects loosely: without --boxes, the detector sees them upright",
                    facts_.cameras[camera]));
  }

  // Otherwise one camera's boxes would be taken for every camera's.
  void RequireImageNamesToDiffer(const fs::path& path) const {
    if (!fs::exists(path)) throw InputError(path, "no such file or folder");
    std::set<std::string> names;
    for (const std::string& id : ids_) {
      for (const FrameFiles::OfView& view : source_.FilesOf(id).views) {
        if (view.image_id.empty() || names.insert(view.image_id).second) continue;
        throw InputError(path, fmt::format("needs a folder of boxes for each camera, named {}",
                                           fmt::join(facts_.cameras, ", ")));
      }
      names.clear();
    }
  }

  BoxFiles OpenPart(const SourcePart& part, std::size_t camera) const {
    const fs::path path = PathOf(part, camera);
    return is_by_camera_ && !fs::exists(path) ? CameraBoxes().files
                                              : OpenBoxFiles(path, options_.format);
  }

  BoxFiles OpenFiles(std::size_t camera) const {
    if (options_.PathIn(facts_.parts[0]) == options_.boxes || facts_.parts[0].sequence.empty()) {
      return OpenPart(facts_.parts[0], camera);
    }
    const auto sequences = std::make_shared<std::map<std::string, BoxFiles, std::less<>>>();
    BoxFiles all;
    for (const SourcePart& part : facts_.parts) {
      const BoxFiles& one = (*sequences)[part.sequence] = OpenPart(part, camera);
      if (one.first_name.empty()) continue;
      if (!all.first_name.empty() && all.in_shares != one.in_shares) {
        throw InputError(PathOf(part, camera),
                         "is of another format than the boxes of the sequences before it");
      }
      all = one;
    }
    all.has = [sequences](const std::string& id) {
      const auto found = sequences->find(SequenceOf(id));
      return found != sequences->end() && found->second.has(std::string(FrameOf(id)));
    };
    all.read = [sequences](const std::string& id) {
      return sequences->find(SequenceOf(id))->second.read(std::string(FrameOf(id)));
    };
    all.declared_size = [sequences](const std::string& id) {
      const auto found = sequences->find(SequenceOf(id));
      return found != sequences->end() && found->second.declared_size
                 ? found->second.declared_size(std::string(FrameOf(id)))
                 : std::nullopt;
    };
    return all;
  }

  // The ways in which a detector may have named the frames, the likeliest first.
  std::vector<Naming> Namings(const BoxFiles& files, std::size_t camera) const {
    const Naming by_image = [&source = source_, camera](const std::string& id) {
      return source.FilesOf(id).views[camera].image_id;
    };
    if (!is_by_camera_ && facts_.cameras.size() > 1) return {by_image};
    if (files.is_one_scene && facts_.is_one_scan) {
      return {[name = files.first_name](const std::string& /*id*/) { return name; }};
    }
    const Naming by_scan = [&source = source_, camera](const std::string& id) {
      return source.FilesOf(id).views[camera].stored_with.value_or(id);
    };
    std::vector<Naming> namings{by_scan, by_image};
    if (!files.class_origin.empty()) std::ranges::reverse(namings);
    // A detector that has seen one sequence does not know its name.
    const std::string_view sequence = SequenceOf(ids_[0]);
    if (!sequence.empty() &&
        std::ranges::all_of(ids_, [&](const auto& id) { return SequenceOf(id) == sequence; }) &&
        (!files.class_origin.empty() || !facts_.parts[0].sequence.empty())) {
      namings.emplace_back(
          [first = namings[0]](const std::string& id) { return std::string(FrameOf(first(id))); });
    }
    return namings;
  }

  Naming ChooseNaming(const BoxFiles& files, std::size_t camera) {
    const std::vector<Naming> namings = Namings(files, camera);
    const auto count = [&](const Naming& naming) -> std::size_t {
      return std::ranges::count_if(ids_, [&](const auto& id) { return files.has(naming(id)); });
    };
    const auto fitting = std::ranges::find_if(namings, count);
    const Naming& naming = fitting == namings.end() ? namings[0] : *fitting;
    const std::size_t missing = ids_.size() - count(naming);
    has_any_ = has_any_ || missing < ids_.size();
    const fs::path path = PathOf(facts_.parts[0], camera);
    if (!files.first_name.empty() && !facts_.is_one_scan) misfit_.emplace(path, files.first_name);
    // One camera may have seen nothing in these frames, but hardly all.
    if (camera + 1 == facts_.cameras.size() && !has_any_ && misfit_) {
      throw InputError(misfit_->first,
                       fmt::format("has no boxes for any of the {} scenes, such as {}, but for {}",
                                   ids_.size(), ids_[0], Quoted(misfit_->second)));
    }
    if (missing == 0) return naming;
    const bool needs_name = !is_by_camera_ && facts_.cameras.size() > 1;
    const std::string text =
        fmt::format("{} has no boxes for {} of the {} scenes{}", path.string(), missing,
                    ids_.size(), needs_name ? " in " + facts_.cameras[camera] : "");
    missing == ids_.size() ? reporter_.Warn(text) : reporter_.Note(text);
    return naming;
  }

  const BoxOptions& options_;
  const FrameSource& source_;
  const SourceFacts& facts_;
  std::span<const std::string> ids_;
  Reporter& reporter_;
  bool is_by_camera_ = false;
  bool has_any_ = false;
  std::optional<std::pair<fs::path, std::string>> misfit_;  // A place of boxes, and a name in it.
};

}  // namespace

std::unique_ptr<Detector> OpenStoredBoxes(const BoxOptions& options, const FrameSource& source,
                                          std::span<const std::string> ids, Reporter& reporter) {
  return BoxOpener(options, source, ids, reporter).Open();
}

}  // namespace frustum
