#include "propose/box_options.hpp"

#include <algorithm>

#include "sources/text_format.hpp"

namespace frustum {

namespace fs = std::filesystem;

fs::path BoxOptions::PathIn(const SourcePart& part) const {
  if (boxes == "labels") return part.labels;
  const bool is_within = !boxes.empty() && !fs::exists(boxes) && fs::exists(part.root / boxes);
  return is_within ? part.root / boxes : fs::path(boxes);
}

// YOLO calls its folder `labels` too.
bool BoxOptions::AreLabels(const FrameSource& source) const {
  return boxes == "labels" &&
         ProbeFolder(SceneFiles(source.Facts().parts[0].labels, {".txt"})) != TextFormat::kYolo;
}

std::string FindBoxes(const FrameSource& source) {
  const SourceFacts& facts = source.Facts();
  if (facts.cameras.empty()) return "";
  const SourcePart& part = facts.parts[0];
  for (const char* name : {"detections", "yolo", "boxes", "detections.json", "boxes.json"}) {
    if (fs::exists(facts.root / name)) return facts.root / name;
    if (fs::exists(part.root / name)) return name;
  }
  if (fs::is_directory(part.labels)) {
    return SceneFiles(part.labels, {".txt", ".json"}).Ids().empty() ? "" : "labels";
  }
  // As YOLO's labelling tools leave them.
  const std::vector<std::string> ids = source.Ids();
  for (const std::string& id : std::span(ids).first(std::min<std::size_t>(ids.size(), 100))) {
    fs::path beside = source.FilesOf(id).views[0].image;
    if (beside.empty() || !ProbeFile(beside.replace_extension(".txt"))) continue;
    const bool is_in_sequence = part.sequence.empty() && !SequenceOf(id).empty();
    const fs::path folder =
        is_in_sequence ? beside.parent_path().parent_path() : beside.parent_path();
    return facts.cameras.size() > 1 ? folder.parent_path() : folder;
  }
  return "";
}

}  // namespace frustum
