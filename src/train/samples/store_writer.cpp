#include "train/samples/store.hpp"
#include "train/samples/table_writing.hpp"

namespace frustum {
namespace {

using namespace store_layout;

struct Tables {
  HighFive::File file;
  SceneColumns scenes{file};
  ColumnWriter<std::uint64_t> scene{file, kObjectScene};
  ColumnWriter<std::int32_t> class_index{file, kObjectClass};
  ColumnWriter<std::uint64_t> offset{file, kObjectOffset};
  ColumnWriter<std::uint64_t> inside_count{file, kObjectInsideCount};
  ColumnWriter<double> angle{file, kObjectAngle};
  ColumnWriter<double> ray_step{file, kObjectRayStep};
  ColumnWriter<double> box2d{file, kObjectBox2d};
  ColumnWriter<double> image_bounds{file, kObjectImageBounds};
  ColumnWriter<double> box3d{file, kObjectBox3d};
  ColumnWriter<double> projection{file, kObjectProjection};
  ColumnWriter<std::uint8_t> cut_sides{file, kObjectCutSides};
  ColumnWriter<float> channels{file, kPointChannels, kPointChunkRows};
  ColumnWriter<std::uint8_t> foreground{file, kPointForeground, kPointChunkRows};

  void AddObject(const TrainingObject& object) {
    const ObjectRecord& record = object.record;
    scene.Append(scenes.Rows());
    class_index.Append(record.class_index);
    offset.Append(channels.Rows());
    inside_count.Append(record.inside_count);
    angle.Append(record.angle);
    ray_step.Append(record.ray_step);
    box2d.Append(RowOf(record.box2d));
    image_bounds.Append(RowOf(record.image_bounds));
    box3d.Append(RowOf(record.box));
    projection.Append(RowOf(record.window.offsets_from_frustum));
    for (const bool is_cut : record.window.is_cut) cut_sides.Append(is_cut);
    channels.Append({reinterpret_cast<const float*>(object.points.data()),
                     object.points.size() * kNumChannels});
    foreground.Append(object.foreground);
  }

  void Complete() {
    offset.Append(channels.Rows());
    Flush(scene, class_index, offset, inside_count, angle, ray_step, box2d, image_bounds, box3d,
          projection, cut_sides, channels, foreground);
    scenes.Complete(file);
    file.createAttribute("object_count", scene.Rows());
    file.createAttribute("point_count", channels.Rows());
  }
};

}  // namespace

struct StoreWriter::State : TableFile<Tables> {
  using TableFile::TableFile;
};

StoreWriter::StoreWriter(const std::filesystem::path& path, const StoreHeader& header)
    : state_(std::make_unique<State>(path, kFormat, kVersion)) {
  state_->Write([&](Tables& tables) {
    HighFive::File& file = tables.file;
    file.createAttribute("classes", header.classes);
    file.createAttribute("channels",
                         std::vector<std::string>(kChannelNames.begin(), kChannelNames.end()));
    file.createAttribute("near_clip", header.near_clip);
    file.createAttribute("margin", kFrustumMargin);
  });
}

StoreWriter::~StoreWriter() = default;

void StoreWriter::Add(const SceneRecord& scene, std::span<const TrainingObject> objects) {
  state_->Write([&](Tables& tables) {
    for (const TrainingObject& object : objects) tables.AddObject(object);
    tables.scenes.Append(scene);
  });
}

void StoreWriter::Finish() { state_->Finish(); }

}  // namespace frustum
