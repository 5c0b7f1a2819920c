#include <map>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "formats/coco/coco_json.hpp"
#include "formats/image/instance_mask.hpp"
#include "io/text.hpp"
#include "sources/folder/kitti_layout.hpp"
#include "sources/images/image_source.hpp"
#include "sources/label_source.hpp"
#include "sources/scene_files.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr int kIdsPerClass = 1000;
constexpr std::size_t kMaxMaskLineBytes = std::size_t{16} << 20;

// MOTS's class numbers count from 1 through DefaultClasses().
struct NumberedMask {
  int class_number = 0;
  RunMask mask;
};

// MOTS's lines are: frame, id, class, height, width, run lengths.
std::map<int, std::vector<NumberedMask>> ReadMaskText(const fs::path& path) {
  std::map<int, std::vector<NumberedMask>> frames;
  const auto add = [&](const TextLine& line) {
    if (line.words.size() != 6) line.Fail("expected frame, id, class, height, width and a mask");
    const int frame = line.Integer(0, "frame");
    const int class_number = line.Integer(2, "class");
    const int height = line.Integer(3, "height");
    const int width = line.Integer(4, "width");
    try {
      CheckImageSize(width, height);
      frames[frame].push_back({class_number, ParseRunText(width, height, line.words[5])});
    } catch (const Error& error) {
      line.Fail(error.what());
    }
  };
  ForEachLine(path, add, kMaxMaskLineBytes);
  return frames;
}

std::vector<NumberedMask> ReadMaskPicture(const fs::path& path) {
  const InstanceMask picture = ReadInstanceMask(path);
  std::map<int, RunMask> by_id;
  for (int x = 0; x < picture.width; ++x) {
    for (int y = 0; y < picture.height; ++y) {
      const int id = picture.ids[static_cast<std::size_t>(y) * picture.width + x];
      if (id != 0)
        by_id.try_emplace(id, picture.width, picture.height).first->second.AddPixel(x, y);
    }
  }
  std::vector<NumberedMask> masks;
  masks.reserve(by_id.size());
  for (auto& [id, mask] : by_id) masks.push_back({id / kIdsPerClass, std::move(mask)});
  return masks;
}

class KittiImages : public ImageSource {
 public:
  KittiImages(const fs::path& folder, const ImageSourceOptions& options) {
    if (!FindKittiImages(folder, options.image_dir)) {
      throw InputError(folder,
                       "holds neither a COCO JSON file nor a folder image_2 or image_02 "
                       "(or --image-dir)");
    }
    Reporter silent;
    images_ = ListImages(folder, options, silent).images;
    root_ = fs::is_directory(folder / "training") ? folder / "training" : folder;
    image_sets_ = FindImageSets(folder, root_);
    if (!options.boxes_only) FindMasks();
    if (!has_masks_) OpenLabels(options.label_dir);

    std::vector<std::string> known = DefaultClasses();
    if (!texts_.empty()) known.pop_back();  // MOTS has no cyclists.
    classes_ = options.classes.empty() ? known : options.classes;
    CheckClasses(classes_);
    for (const std::string& name : classes_) {
      RequireOption(!has_masks_ || FindClass(known, name), "--classes", classes_,
                    fmt::format("among those of the masks: {}", fmt::join(known, ", ")));
      categories_.push_back({name, static_cast<int>(categories_.size()) + 1});
    }
  }

  const std::vector<ImageRecord>& Images() const override { return images_; }
  const std::vector<Category>& Categories() const override { return categories_; }
  bool HasMasks() const override { return has_masks_; }

  std::vector<ImageObject> Objects(std::size_t image) const override {
    const std::string& id = images_[image].id;
    if (!has_masks_) return FromLabels(labels_->Read(id));
    return FromMasks(texts_.empty() ? ReadMaskPicture(pictures_.PathOf(id)) : MasksInText(id));
  }

  std::optional<fs::path> ImageSet(const std::string& name) const override {
    fs::path path = image_sets_ / (name + ".txt");
    if (image_sets_.empty() || !fs::exists(path)) return std::nullopt;
    return path;
  }

 private:
  void FindMasks() {
    for (const fs::path& place : {root_, root_ / ".."}) {
      if (place != root_ && fs::canonical(root_).filename() != "training") break;
      const SceneFiles texts(place / "instances_txt", {".txt"});
      for (const std::string& sequence : texts.Ids()) {
        texts_[sequence] = ReadMaskText(texts.PathOf(sequence));
      }
      pictures_ = SceneFiles(Subfolder(place, "", {"instance_2", "instances"}), {".png"});
      has_masks_ = !texts_.empty() || !pictures_.Ids().empty();
      if (has_masks_) return;
    }
  }

  void OpenLabels(const std::string& label_dir) {
    const fs::path folder = Subfolder(root_, label_dir, {"label_2", "label_02"});
    if (!fs::is_directory(folder)) {
      throw InputError(root_,
                       "needs masks in instances_txt, instances or instance_2, or labels in "
                       "label_2 or label_02 (or --label-dir)");
    }
    labels_ = OpenLabelFolder(folder, LabelFields::kClassAndBox2d);
  }

  std::vector<NumberedMask> MasksInText(const std::string& id) const {
    const auto frames = texts_.find(std::string(SequenceOf(id)));
    const std::optional<double> frame = ParseNumber(id.substr(id.find('/') + 1));
    if (frames == texts_.end() || !frame || !(*frame >= 0 && *frame < 1e9)) {
      throw InputError(root_, "instances_txt has no masks for the sequence of " + id);
    }
    const auto masks = frames->second.find(static_cast<int>(*frame));
    return masks == frames->second.end() ? std::vector<NumberedMask>() : masks->second;
  }

  // An object of another class is a region in which nothing counts.
  ImageObject Classified(std::string_view name, const Box2d& box) const {
    const int category = FindClass(classes_, name).value_or(kAnyCategory);
    return {
        .category = category, .box = box, .area = box.Area(), .is_crowd = category == kAnyCategory};
  }

  std::vector<ImageObject> FromLabels(std::span<const KittiLabel> labels) const {
    std::vector<ImageObject> objects;
    for (const KittiLabel& label : labels) {
      objects.push_back(Classified(label.detection.class_name, label.detection.box));
    }
    return objects;
  }

  std::vector<ImageObject> FromMasks(std::span<const NumberedMask> masks) const {
    const std::vector<std::string> known = DefaultClasses();
    std::vector<ImageObject> objects;
    for (const auto& [number, mask] : masks) {
      const bool is_known = number >= 1 && number <= std::ssize(known);
      ImageObject& object = objects.emplace_back(
          Classified(is_known ? std::string_view(known[number - 1]) : kDontCare, mask.Bounds()));
      object.area = mask.Area();
      object.mask = mask;
    }
    return objects;
  }

  fs::path root_;
  fs::path image_sets_;
  std::vector<ImageRecord> images_;
  std::vector<std::string> classes_;
  std::vector<Category> categories_;
  bool has_masks_ = false;
  std::map<std::string, std::map<int, std::vector<NumberedMask>>> texts_;
  SceneFiles pictures_;
  std::unique_ptr<LabelSource> labels_;
};

}  // namespace

std::unique_ptr<ImageSource> OpenKittiImages(const fs::path& folder,
                                             const ImageSourceOptions& options) {
  return std::make_unique<KittiImages>(folder, options);
}

}  // namespace frustum
