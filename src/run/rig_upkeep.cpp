#include "run/rig_upkeep.hpp"

#include <fmt/ranges.h>

#include "io/ledger.hpp"
#include "io/settings.hpp"
#include "results/result_files.hpp"

namespace frustum {

std::optional<std::filesystem::path> KeepCorrectedRig(const witness::RigDiagnosis& diagnosis,
                                                      const FrameSource& source,
                                                      const OutputFolder& output,
                                                      Reporter& reporter) {
  std::filesystem::path path = output.RigPath();
  const FileState state = Ledger(output.Root()).StateOf(path);
  if (diagnosis.IsSound()) {
    if (state == FileState::kAsWritten) ResultFiles(output).Discard(path, reporter);
    return std::nullopt;
  }
  const std::string text = FormatCorrectedRig(LoadRigFile(source.Facts().rig.value_or("")),
                                              diagnosis.corrections, output.Root());
  // Writing it again would make every finished frame seem out of date.
  if (state != FileState::kAsWritten || ReadSettingsText(path) != text)
    ResultFiles(output).Replace(path, text, reporter);
  reporter.Warn(
      fmt::format("{}. This run uses the corrected rig {}; --trust-rig keeps the given one",
                  fmt::join(diagnosis.findings, "; "), path.string()));
  return path;
}

}  // namespace frustum
