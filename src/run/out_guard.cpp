#include "run/out_guard.hpp"

#include <set>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "results/output_folder.hpp"
#include "results/run_summary.hpp"
#include "sources/text_format.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

void RefuseIf(bool is_users, const fs::path& path) {
  if (!is_users) return;
  throw OptionError(
      fmt::format("the results would overwrite {}: choose another --out", path.string()));
}

}  // namespace

void RefuseUsersFiles(const fs::path& out, const FrameSource& source, const BoxOptions& boxes) {
  std::vector<fs::path> inputs;
  for (const SourcePart& part : source.Facts().parts) {
    const fs::path path = FindBoxFiles(boxes.PathIn(part));
    inputs.insert(inputs.end(),
                  {part.scans, part.labels, fs::is_directory(path) ? path : path.parent_path()});
  }
  const OutputFolder output(out);
  output.RefuseCorrected();
  if (output.Top() != out) {
    throw OptionError(fmt::format("{} is part of the results in {}: choose another --out",
                                  out.string(), output.Top().string()));
  }
  std::vector<fs::path> results = output.ExportFolders();
  results.insert(results.end(), {output.BoxesFolder(), output.SummaryPath()});
  const bool has_run = output.HasRun();
  for (const fs::path& result : results) {
    std::error_code ignored;
    for (const fs::path& input : inputs) RefuseIf(fs::equivalent(input, result, ignored), input);
    RefuseIf(!has_run && fs::exists(result) && !fs::is_empty(result, ignored), result);
  }
  RefuseIf(ProbeFolder(SceneFiles(output.BoxesFolder(), {".txt"})) != TextFormat::kKitti,
           output.BoxesFolder());
}

void RefuseOtherResults(const fs::path& out, std::span<const std::string> ids) {
  const std::set<std::string_view> covered(ids.begin(), ids.end());
  for (const auto& [id, path] : OutputFolder(out).BeforeTracking().ListResults()) {
    if (covered.contains(id)) continue;
    throw Error(
        fmt::format("{} is an earlier result for a scene that this run leaves out: choose another "
                    "--out, or remove the earlier results",
                    path.string()));
  }
}

void NoteOtherRecording(const fs::path& out, const fs::path& data, Reporter& reporter) {
  try {
    const fs::path earlier = ReadRunSummary(OutputFolder(out).SummaryPath()).data_path;
    if (std::error_code ignored; !exists(earlier, ignored) || equivalent(earlier, data, ignored))
      return;
    reporter.Note(fmt::format("These results take the place of those of {} in {}", earlier.string(),
                              out.string()));
  } catch (const InputError&) {
    return;  // It holds no finished results.
  }
}

}  // namespace frustum
