#include "run/label_folder.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include <fmt/format.h>

#include "core/stopwatch.hpp"
#include "io/files.hpp"
#include "io/folder_lock.hpp"
#include "io/json.hpp"
#include "io/ledger.hpp"
#include "io/text.hpp"
#include "run/fallible_ranks.hpp"
#include "run/recording_list.hpp"
#include "run/recordings_page.hpp"
#include "sources/folder/timeline.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// Puts a recording's name before all that is said of it, and keeps its first warnings.
class NamingReporter : public Reporter {
 public:
  NamingReporter(RecordingOutcome& outcome, Reporter& inner) : outcome_(outcome), inner_(inner) {}

  void Note(std::string_view message) override { inner_.Note(Named(message)); }
  void Warn(std::string_view message) override {
    constexpr std::size_t kMostWarnings = 20;
    if (outcome_.warnings.size() < kMostWarnings) outcome_.warnings.emplace_back(message);
    inner_.Warn(Named(message));
  }
  void Progress(std::string_view task, std::size_t done, std::size_t total,
                std::string_view detail) override {
    inner_.Progress(Named(task), done, total, detail);
  }

 private:
  std::string Named(std::string_view text) const {
    return fmt::format("{}: {}", outcome_.name, text);
  }

  RecordingOutcome& outcome_;
  Reporter& inner_;
};

double BytesOfRecording(const ListedRecording& recording) {
  double bytes = 0;
  std::error_code error;
  const auto add = [&bytes](const fs::path& path) {
    std::error_code is_no_file;
    if (const std::uintmax_t size = fs::file_size(path, is_no_file); !is_no_file)
      bytes += static_cast<double>(size);
  };
  for (const fs::path& path : recording.paths) {
    add(path);
    for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error))
      add(entry->path());
  }
  return bytes;
}

// How many of the recordings, which are sorted with the largest first, all ranks should share so
// that the job ends soonest.
std::size_t CountShared(std::span<const double> sizes, int ranks) {
  constexpr double kSerialShare =
      0.25;  // Of a shared recording, such as its import and its report.
  double rest = std::reduce(sizes.begin(), sizes.end());
  double shared = 0;
  std::vector<double> times;
  for (const double size : sizes) {
    times.push_back(shared + std::max(size, rest / ranks));
    shared += size * (kSerialShare + (1 - kSerialShare) / ranks);
    rest -= size;
  }
  times.push_back(shared);
  return std::ranges::min_element(times) - times.begin();
}

// The order in which the ranks take the recordings.
struct FolderPlan {
  FolderPlan() = default;
  FolderPlan(std::vector<ListedRecording> listed, int ranks) : recordings(std::move(listed)) {
    if (ranks == 1) return;
    std::map<std::string, double> by_name;
    for (const ListedRecording& one : recordings) by_name[one.name] = BytesOfRecording(one);
    std::ranges::stable_sort(recordings, std::greater(),
                             [&](const ListedRecording& one) { return by_name[one.name]; });
    std::vector<double> sizes;
    sizes.reserve(recordings.size());
    for (const ListedRecording& one : recordings) sizes.push_back(by_name[one.name]);
    shared = CountShared(sizes, ranks);
  }

  // A name need not be UTF-8, which CBOR does not check.
  std::string Pack() const {
    nlohmann::json packed{{"shared", shared}, {"recordings", nlohmann::json::array()}};
    for (const auto& [name, paths] : recordings)
      packed["recordings"].push_back({name, std::vector<std::string>(paths.begin(), paths.end())});
    std::string bytes;
    nlohmann::json::to_cbor(packed, bytes);
    return bytes;
  }

  static FolderPlan Unpack(const std::string& bytes) {
    const nlohmann::json packed = nlohmann::json::from_cbor(bytes);
    FolderPlan plan;
    plan.shared = packed["shared"];
    for (const nlohmann::json& entry : packed["recordings"]) {
      const std::vector<std::string> paths = entry[1];
      plan.recordings.push_back({entry[0], {paths.begin(), paths.end()}});
    }
    return plan;
  }

  std::vector<ListedRecording> recordings;
  std::size_t shared = 0;  // The first so many are done by all ranks together.
};

std::size_t CountDoubtfulTracks(const OutputFolder& results) {
  const fs::path path = results.TracksPath();
  const nlohmann::json listed = ParseJson(ReadFile(path, SIZE_MAX), path);
  return std::ranges::count_if(listed.at("tracks"), [](const nlohmann::json& track) {
    return track.at("status") == "kept" && track.at("confidence") < kDoubtfulConfidence;
  });
}

// A rank that has a recording to itself, but still has only its share of the machine.
class RankOnItsOwn : public Ranks {
 public:
  explicit RankOnItsOwn(const Ranks& all) : local_(all.Local()) {}
  Part Local() const override { return local_; }

 private:
  Part local_;
};

class FolderRun {
 public:
  FolderRun(const RunOptions& options, Reporter& reporter)
      : options_(options), ranks_(*options.ranks), reporter_(reporter) {}

  std::vector<RecordingOutcome> Run(const FolderPlan& plan) {
    if (ranks_.IsFirst()) TakeFolder(plan);
    ranks_.Wait();
    std::vector<RecordingOutcome> own;
    for (std::size_t k = 0; k < plan.recordings.size(); ++k) {
      const bool is_shared = k < plan.shared;
      // Whichever rank makes this folder first has the recording.
      if (!is_shared && !fs::create_directory(ClaimsFolder() / std::to_string(k))) continue;
      const ListedRecording& recording = plan.recordings[k];
      reporter_.Note(
          fmt::format("Recording {} of {}: {}", k + 1, plan.recordings.size(), recording.name));
      RecordingOutcome outcome =
          is_shared ? Label(recording, ranks_) : Label(recording, RankOnItsOwn(ranks_));
      if (!is_shared || ranks_.IsFirst()) own.push_back(std::move(outcome));
    }
    std::vector<RecordingOutcome> all;
    for (const std::string& text : ranks_.Gather(FormatRecordingOutcomes(own)))
      std::ranges::move(ParseRecordingOutcomes(text, options_.out), std::back_inserter(all));
    std::ranges::sort(all, IsNaturallyBefore, &RecordingOutcome::name);
    if (ranks_.IsFirst()) Conclude(all);
    return all;
  }

 private:
  fs::path RecordsFolder() const { return OutputFolder(options_.out).RecordingsFolder(); }
  fs::path ClaimsFolder() const { return RecordsFolder() / ".claims"; }

  void TakeFolder(const FolderPlan& plan) {
    options_.Check();
    const std::string place = options_.data.string();
    if (options_.split)
      throw OptionError("--split is for one data set, but " + place + " is a folder of recordings");
    if (std::error_code ignored; fs::equivalent(options_.data, options_.out, ignored))
      throw OptionError("the results would lie among the recordings: choose another --out");
    if (OutputFolder(options_.out).HasRun()) {
      throw OptionError(fmt::format(
          "{} holds the results of one recording, but {} has {} of them: choose another --out",
          options_.out.string(), place, plan.recordings.size()));
    }
    lock_ = std::make_unique<FolderLock>(options_.out);
    fs::remove_all(ClaimsFolder());
    CreateFolder(ClaimsFolder());
    for (const fs::path& folder : {options_.out, RecordsFolder()}) RemoveTemporaries(folder);
  }

  RecordingOutcome Label(const ListedRecording& recording, const Ranks& ranks) const {
    RecordingOutcome outcome{recording.name};
    NamingReporter reporter(outcome, reporter_);
    RunOptions options = options_;
    options.data = recording.paths[0];
    if (recording.paths.size() > 1) options.bag_parts = recording.paths;
    options.out /= recording.name;
    outcome.error = FallibleRanks::Try(ranks, [&](const Ranks& sharing) {
      const Stopwatch watch;
      options.ranks = &sharing;
      const RunSummary summary = LabelRecording(options, reporter);
      if (sharing.IsFirst()) Record(summary, watch.Seconds(), outcome);
    });
    if (outcome.error && ranks.IsFirst())
      reporter_.Warn(fmt::format("skipped the recording {}: {}", outcome.name, *outcome.error));
    return outcome;
  }

  // A recording that needed no more labelling keeps the time of the run that did the work.
  void Record(const RunSummary& summary, double seconds, RecordingOutcome& outcome) const {
    outcome.frames = summary.scenes;
    outcome.skipped = summary.skipped_scenes.size() + summary.skipped_images.size();
    outcome.objects = summary.Kept();
    if (summary.tracking) {
      outcome.tracks = summary.tracking->tracks;
      outcome.doubtful_tracks = CountDoubtfulTracks(OutputFolder(options_.out / outcome.name));
    }
    const fs::path record = RecordsFolder() / outcome.name;
    outcome.seconds = summary.scenes_resumed == summary.scenes
                          ? RecordedSeconds(record).value_or(seconds)
                          : seconds;
    WriteFile(record, FormatRecordingOutcomes({&outcome, 1}));
  }

  static std::optional<double> RecordedSeconds(const fs::path& record) {
    try {
      const auto outcomes = ParseRecordingOutcomes(ReadFile(record, kMaxTextBytes), record);
      return outcomes.empty() ? std::nullopt : std::optional(outcomes[0].seconds);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  void Conclude(std::span<const RecordingOutcome> outcomes) const {
    fs::remove_all(ClaimsFolder());
    Ledger ledger(options_.out);
    const auto write = [&](const fs::path& path, const std::string& text) {
      if (!ledger.Write(path, text))
        reporter_.Warn(path.string() + " is not as frustum wrote it, so it is kept as it is");
    };
    write(options_.out / "recordings.json", FormatRecordingOutcomes(outcomes));
    if (options_.report)
      write(options_.out / "index.html",
            FormatRecordingsPage(outcomes, options_.data, options_.out));
    if (std::ranges::all_of(outcomes, [](const auto& one) { return one.error.has_value(); }))
      throw Error(fmt::format("none of the {} recordings could be labelled", outcomes.size()));
  }

  const RunOptions& options_;
  const Ranks& ranks_;
  Reporter& reporter_;
  std::unique_ptr<FolderLock> lock_;
};

}  // namespace

std::optional<std::vector<RecordingOutcome>> LabelFolder(const RunOptions& options,
                                                         Reporter& reporter) {
  const Ranks& ranks = *options.ranks;
  FolderPlan plan;
  if (ranks.IsFirst()) {
    plan = {ListRecordings(options.data, options.out, options.reading, reporter),
            ranks.Global().count};
  }
  plan = FolderPlan::Unpack(ranks.Gather(plan.Pack())[0]);
  if (plan.recordings.empty()) return std::nullopt;
  return FolderRun(options, reporter).Run(plan);
}

}  // namespace frustum
