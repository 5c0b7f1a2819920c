#include "train/training/checkpoint.hpp"

#include <array>
#include <sstream>

#include <fmt/format.h>

#include "core/version.hpp"
#include "formats/weights/file_kinds.hpp"
#include "frustum/error.hpp"
#include "io/json.hpp"

namespace frustum {
namespace {

constexpr int kFormatVersion = 1;

OrderedJson ToJson(const TrainProgress& progress) {
  OrderedJson json{{"step", progress.step},
                   {"validates", progress.validates},
                   {"best_step", progress.best_step},
                   {"loss_sums", progress.loss_sums},
                   {"loss_steps", progress.loss_steps},
                   {"skipped_steps", progress.skipped_steps},
                   {"seconds", progress.seconds},
                   {"log_size", progress.log_size}};
  if (const std::optional<Validation>& best = progress.best) {
    json["best"] = {{"score", best->score}, {"metrics", best->metrics}, {"text", best->text}};
  }
  return json;
}

TrainProgress ParseProgress(const nlohmann::json& json) {
  TrainProgress progress;
  json.at("step").get_to(progress.step);
  json.at("validates").get_to(progress.validates);
  json.at("best_step").get_to(progress.best_step);
  json.at("loss_sums").get_to(progress.loss_sums);
  json.at("loss_steps").get_to(progress.loss_steps);
  json.at("skipped_steps").get_to(progress.skipped_steps);
  json.at("seconds").get_to(progress.seconds);
  json.at("log_size").get_to(progress.log_size);
  if (json.contains("best")) {
    const nlohmann::json& best = json.at("best");
    progress.best = {best.at("score"), best.at("metrics").get<Metrics>(), best.at("text")};
  }
  return progress;
}

// The values of a text from FormatToml(), by their dotted keys.
std::map<std::string, std::string> ValuesOf(const std::string& config) {
  std::map<std::string, std::string> values;
  std::istringstream lines(config);
  std::string table;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('[')) table = line.substr(1, line.size() - 2) + '.';
    if (const std::size_t mark = line.find(" = "); mark != std::string::npos && !table.empty()) {
      values[table + line.substr(0, mark)] = line.substr(mark + 3);
    }
  }
  return values;
}

}  // namespace

void Checkpoint::CheckConfig(const std::string& config, Reporter& reporter) const {
  constexpr std::array kFixed{"model.", "train.seed", "train.batch", "train.optimizer",
                              "train.average"};
  const std::map<std::string, std::string> before = ValuesOf(identity.config);
  for (const auto& [key, value] : ValuesOf(config)) {
    if (!before.contains(key) || before.at(key) == value) continue;
    for (const char* fixed : kFixed) {
      if (!key.starts_with(fixed)) continue;
      throw OptionError(fmt::format("{} is {}, but {} has {}, and a resumed run cannot change it",
                                    key, value, origin.string(), before.at(key)));
    }
    reporter.Warn(fmt::format("{} changes from {} to {}", key, before.at(key), value));
  }
}

std::optional<Checkpoint> ReadCheckpoint(CheckpointFiles& files, Reporter& reporter) {
  std::optional<CheckpointFiles::Found> found = files.Read(reporter);
  if (!found) return std::nullopt;
  const std::filesystem::path& path = found->path;
  std::map<std::string, std::string>& metadata = found->content.metadata;
  if (metadata["kind"] != kCheckpointKind)
    throw InputError(path, "is not a checkpoint of frustum's");
  FormatVersionOf(metadata, kFormatVersion, path);
  try {
    Checkpoint checkpoint{{.config = metadata["config"], .data = metadata["data"]},
                          ParseProgress(ParseJson(metadata["progress"], path)),
                          std::move(found->content.tensors),
                          path};
    ParseJson(metadata["model"], path).get_to(checkpoint.identity.model);
    return checkpoint;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(path, fmt::format("bad metadata: {}", error.what()));
  }
}

void WriteCheckpoint(CheckpointFiles& files, Checkpoint checkpoint) {
  files.Write({std::move(checkpoint.tensors),
               {{"kind", kCheckpointKind},
                {"format_version", std::to_string(kFormatVersion)},
                {"frustum_version", kVersion},
                {"model", FormatJson(checkpoint.identity.model)},
                {"config", checkpoint.identity.config},
                {"data", checkpoint.identity.data},
                {"progress", FormatJson(ToJson(checkpoint.progress))}}});
}

}  // namespace frustum
