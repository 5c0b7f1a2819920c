#include "core/classes.hpp"
#include "exports/export_job.hpp"
#include "exports/key_frames.hpp"
#include "exports/sensor_files.hpp"
#include "io/zip_archive.hpp"

namespace frustum::exports {
namespace {

// CVAT drops the attributes that a task's labels do not declare.
OrderedJson DeclaredAttributes() {
  return {{{"name", "confidence"},
           {"mutable", false},
           {"input_type", "number"},
           {"default_value", "1"},
           {"values", {"0", "1", "0.01"}}},
          {{"name", "filled"},
           {"mutable", true},
           {"input_type", "checkbox"},
           {"default_value", "false"},
           {"values", OrderedJson::array({"false"})}}};
}

OrderedJson Cuboid(const FrameObject& object, const CvatPose& pose,
                   std::span<const std::string> classes, std::size_t number) {
  OrderedJson attributes{{"occluded", false}};
  // CVAT drops the boxes that are not key frames, but would end the track without them.
  if (object.track) {
    attributes.update({{"track_id", *object.track},
                       {"keyframe", pose.is_key},
                       {"confidence", ShownConfidence(object)},
                       {"filled", object.is_filled}});
  }
  return {{"id", number},
          {"type", "cuboid_3d"},
          {"attributes", attributes},
          {"group", 0},
          {"label_id", FindClass(classes, object.class_name).value_or(0)},
          {"position", Numbers(object.box.center)},
          {"rotation", Numbers(pose.angles)},
          {"scale", Numbers(object.box.size)}};
}

// With a frame on each line.
std::string FormatDatumaro(const ExportSequence& sequence, const ExportJob& job,
                           std::size_t& boxes) {
  constexpr int kPointCloudMedia = 6;
  OrderedJson labels = OrderedJson::array();
  std::vector<std::string> attributes;
  if (job.HasTracks()) attributes = {"confidence", "filled"};
  for (const std::string& name : job.classes) {
    labels.push_back({{"name", name}, {"parent", ""}, {"attributes", attributes}});
  }
  const OrderedJson head{
      {"dm_format_version", "1.0"},
      {"media_type", kPointCloudMedia},
      {"categories",
       {{"label", {{"labels", labels}, {"attributes", OrderedJson::array({"occluded"})}}}}}};
  std::string text = FormatJson(head);
  text.back() = ',';
  text += R"("items":[)";
  const std::vector<std::vector<CvatPose>> poses = ChooseKeyFrames(sequence);
  for (std::size_t k = 0; k < sequence.frames.size(); ++k) {
    const ExportFrame& frame = sequence.frames[k];
    OrderedJson cuboids = OrderedJson::array();
    for (std::size_t i = 0; i < frame.objects.size(); ++i)
      cuboids.push_back(Cuboid(frame.objects[i], poses[k][i], job.classes, ++boxes));
    text += k == 0 ? "\n" : ",\n";
    text += FormatJson({{"id", frame.name},
                        {"annotations", cuboids},
                        {"attr", {{"frame", k}}},
                        {"point_cloud", {{"path", frame.name + ".pcd"}}}});
  }
  return text + "\n]}\n";
}

std::vector<ZipEntry> TaskEntries(const ExportSequence& sequence, ExportJob& job) {
  std::vector<ZipEntry> entries;
  for (const ExportFrame& frame : sequence.frames) {
    entries.push_back({"pointcloud/" + frame.name + ".pcd", [&] {
                         job.Advance();
                         return FormatFloatPcd(job.source.ReadCloud(frame.id), 1);
                       }});
    const FrameFiles files = job.source.FilesOf(frame.id);
    for (std::size_t camera = 0; camera < files.views.size(); ++camera) {
      const std::filesystem::path& image = files.views[camera].image;
      if (image.empty()) continue;
      entries.push_back({"related_images/" + frame.name + "_pcd/" +
                             FileNameFor(job.source.Facts().cameras[camera]) +
                             ImageExtension(image),
                         [image] { return ImageBytes(image, ImageExtension(image)); }});
    }
  }
  return entries;
}

}  // namespace

std::size_t ExportToCvat(ExportJob& job) {
  const auto& zip = LoadExtension<ZipArchives>();
  OrderedJson labels = OrderedJson::array();
  for (const std::string& name : job.classes) {
    labels.push_back(
        {{"name", name},
         {"color", ClassColor(labels.size())},
         {"type", "cuboid"},
         {"attributes", job.HasTracks() ? DeclaredAttributes() : OrderedJson::array()}});
  }

  std::size_t boxes = 0;
  for (const ExportSequence& sequence : job.sequences) {
    const std::filesystem::path folder = job.sequences.size() > 1 ? sequence.name : "";
    const std::vector<ZipEntry> annotations{
        {"annotations/default.json", [&] { return FormatDatumaro(sequence, job, boxes); }}};
    job.out.WriteScans(folder / "task.zip", [&](const std::filesystem::path& path) {
      zip.write(path, TaskEntries(sequence, job));
    });
    job.out.Write(folder / "annotations.zip",
                  [&](const std::filesystem::path& path) { zip.write(path, annotations); });
  }
  job.out.Write("labels.json", FormatJson(labels, 2) + '\n');
  return boxes;
}

}  // namespace frustum::exports
