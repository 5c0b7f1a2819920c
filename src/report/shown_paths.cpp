#include "report/shown_paths.hpp"

#include <algorithm>
#include <set>

namespace frustum {
namespace {

namespace fs = std::filesystem;

fs::path WithoutEndSlash(const fs::path& path) {
  return path.has_filename() ? path : path.parent_path();
}

// Each ends with a slash. One that lies within another comes before it.
std::set<std::string, std::greater<>> FoldersAbove(std::span<const fs::path> paths) {
  std::set<std::string, std::greater<>> folders;
  for (const fs::path& path : paths) {
    if (path.empty()) continue;
    std::error_code ignored;
    for (const fs::path& form :
         {path, fs::absolute(path).lexically_normal(), fs::weakly_canonical(path, ignored)}) {
      const fs::path above = WithoutEndSlash(form).parent_path();
      if (above.is_absolute() && above.has_relative_path()) folders.insert(above / "");
    }
  }
  return folders;
}

}  // namespace

std::string LastName(const fs::path& path) {
  return WithoutEndSlash(fs::absolute(path.empty() ? "." : path).lexically_normal()).filename();
}

void HideFolders(const fs::path& out, const FrameSource& source, RunSummary& summary,
                 RunReview& review) {
  // The detector's name or path follows these words.
  const std::size_t words =
      summary.box_source.starts_with("the detector ") ? std::size("the detector") : 0;
  const SourceFacts& facts = source.Facts();
  const SourceOptions& reading = summary.reading;
  const std::vector<fs::path> paths{out,
                                    facts.root,
                                    facts.rig.value_or(""),
                                    summary.model,
                                    summary.box_source.substr(words),
                                    reading.rig,
                                    reading.image,
                                    reading.pairs,
                                    reading.scan_dir,
                                    reading.image_dir,
                                    reading.calib_dir,
                                    reading.label_dir};
  const auto hide = [folders = FoldersAbove(paths)](std::string& text) {
    for (const std::string& folder : folders) {
      for (std::size_t at = 0; (at = text.find(folder, at)) != text.npos;)
        text.erase(at, folder.size());
    }
    // A message starts with the path of its file.
    if (const std::size_t end = text.find(':'); text.starts_with('/') && end != text.npos)
      text.erase(0, text.rfind('/', end) + 1);
  };
  summary.data = LastName(summary.data);
  hide(summary.model);
  hide(summary.box_source);
  for (SkippedScene& scene : summary.skipped_scenes) {
    hide(scene.id);
    hide(scene.reason);
  }
  for (auto& [id, fault] : review.faults) hide(fault);
}

}  // namespace frustum
