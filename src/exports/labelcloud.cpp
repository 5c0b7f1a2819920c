#include "exports/export_job.hpp"
#include "exports/sensor_files.hpp"
#include "formats/labels/euler_angles.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"

namespace frustum::exports {
namespace {

// labelCloud reads its files in the system's encoding, so all that is not ASCII is escaped.
std::string FormatAsAscii(const OrderedJson& value) {
  return value.dump(2, ' ', /*ensure_ascii=*/true, OrderedJson::error_handler_t::replace) + '\n';
}

std::string FormatLabelCloudClasses(std::span<const std::string> names) {
  OrderedJson classes = OrderedJson::array();
  for (const std::string& name : names) {
    classes.push_back(
        {{"name", name}, {"id", classes.size()}, {"color", ClassColor(classes.size())}});
  }
  return FormatAsAscii({{"classes", classes},
                        {"default", 0},
                        {"type", "object_detection"},
                        {"format", "centroid_rel"}});
}

std::string FormatLabelCloudLabels(const ExportFrame& frame) {
  OrderedJson objects = OrderedJson::array();
  for (const FrameObject& object : frame.objects) {
    objects.push_back({{"name", object.class_name},
                       {"centroid", NamedNumbers(object.box.center)},
                       {"dimensions", NamedNumbers(object.box.size, {"length", "width", "height"})},
                       {"rotations", NamedNumbers(ToEulerZyx(object.box.axes))}});
  }
  const std::string scan = frame.name + ".pcd";
  return FormatAsAscii({{"folder", "pointclouds"},
                        {"filename", scan},
                        {"path", "pointclouds/" + scan},
                        {"objects", objects}});
}

}  // namespace

std::size_t ExportToLabelCloud(ExportJob& job) {
  // The class file says which form the labels have, so a person's change to it must hold for ours.
  const std::filesystem::path settings = job.out.Root() / "labels/_classes.json";
  if (exists(settings)) {
    const nlohmann::json classes =
        ParseJson(ReadText(settings, kMaxSettingsBytes, SIZE_MAX), settings);
    if (classes.contains("format") && classes["format"] != "centroid_rel") {
      throw InputError(
          settings,
          "names another format than centroid_rel, which frustum writes: choose another --out");
    }
  }
  job.out.Write("labels/_classes.json", FormatLabelCloudClasses(job.classes));
  std::size_t boxes = 0;
  for (const ExportSequence& sequence : job.sequences) {
    for (const ExportFrame& frame : sequence.frames) {
      job.out.WriteScans("pointclouds/" + frame.name + ".pcd",
                         FormatFloatPcd(job.source.ReadCloud(frame.id), 1));
      job.out.Write("labels/" + frame.name + ".json", FormatLabelCloudLabels(frame));
      boxes += frame.objects.size();
      job.Advance();
    }
  }
  return boxes;
}

}  // namespace frustum::exports
