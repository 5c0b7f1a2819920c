#include "train/samples/training_data.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "io/files.hpp"
#include "sources/split.hpp"
#include "train/samples/upright_scan.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

enum class Stored : std::uint8_t { kFrustums, kScans };

// A folder or a store, with the marks on its scenes changed to this run's choice.
struct Source {
  fs::path path;
  bool trains = false;
  bool validates = false;
  std::optional<double> weight;
  LabelledFrames labelled;
  const FrameSource* dataset = nullptr;  // Its frames.
  std::shared_ptr<const Store> store;
  std::shared_ptr<const ScanStore> scans;
  std::vector<SceneRecord> scenes;
};

std::shared_ptr<const Store> OpenStore(const fs::path& path, const TrainingDataOptions& options) {
  return std::make_shared<Store>(path, static_cast<std::size_t>(options.store_memory * 0x1p30));
}

// A source that is named twice, perhaps in two ways, is opened once.
Source& OpenSource(std::vector<Source>& sources, const fs::path& path,
                   const TrainingDataOptions& options, Stored stored, Reporter& reporter) {
  if (!fs::exists(path)) throw InputError(path, "no such file or folder");
  Source source{.path = path};
  if (fs::is_directory(path)) {
    source.labelled = LabelledFrames::Open(path, options.dataset, reporter);
    source.dataset = source.labelled.frames.get();
    source.path = source.labelled.Root();
  }
  for (Source& known : sources) {
    if (fs::equivalent(known.path, source.path)) return known;
  }
  if (source.dataset != nullptr) {
    source.scenes = ListScenes(*source.dataset);
    std::erase_if(source.scenes, [&](const SceneRecord& scene) {
      return source.labelled.results && !source.labelled.HasLabels(scene.id);
    });
  } else if (stored == Stored::kScans) {
    source.scans = std::make_shared<ScanStore>(path);
    source.scenes = source.scans->Scenes();
  } else {
    source.store = OpenStore(path, options);
    source.scenes = source.store->Scenes();
  }
  return sources.emplace_back(std::move(source));
}

std::vector<Source> OpenSources(const TrainingDataOptions& options, Stored stored,
                                Reporter& reporter) {
  RequireWeights(options);
  const std::vector<double>& weights = options.weights;
  RequireInRange("--store-memory", options.store_memory, 0, 1e6);
  std::vector<Source> sources;
  for (std::size_t i = 0; i < options.train.size(); ++i) {
    Source& source = OpenSource(sources, options.train[i], options, stored, reporter);
    source.trains = true;
    source.validates = options.validate && !options.val;
    if (!weights.empty()) source.weight = source.weight.value_or(0) + weights[i];
  }
  if (options.val) OpenSource(sources, *options.val, options, stored, reporter).validates = true;
  return sources;
}

// `rule` is the reason for the choice, unless a split or the choice of everything is.
std::string Describe(const Source& source, bool SceneRecord::* mark,
                     const std::optional<Split>& split, std::string_view rule) {
  const std::size_t count = std::ranges::count(source.scenes, true, mark);
  std::string text =
      fmt::format("{} of the {} scenes of {}", count, source.scenes.size(), source.path.string());
  if (split) return text + ", as listed in " + split->Path().string();
  return count == source.scenes.size() ? text : fmt::format("{}, {}", text, rule);
}

void MarkScenes(Source& source, std::optional<Split>& train_split, std::optional<Split>& val_split,
                bool has_val_source, Reporter& reporter) {
  const bool has_val_list = std::ranges::any_of(source.scenes, &SceneRecord::for_validation);
  const bool trains_on_the_rest = val_split && !train_split && !has_val_list &&
                                  std::ranges::all_of(source.scenes, &SceneRecord::for_training);
  const auto is_in = [&](Split& split, const std::string& id) {
    return source.dataset != nullptr ? source.dataset->IsIn(split, id) : split.Claims(id);
  };
  for (SceneRecord& scene : source.scenes) {
    if (has_val_source && !has_val_list) scene.for_validation = true;
    scene.for_validation =
        source.validates && (val_split ? is_in(*val_split, scene.id) : scene.for_validation);
    if (trains_on_the_rest) scene.for_training = !scene.for_validation;
    scene.for_training =
        source.trains && (train_split ? is_in(*train_split, scene.id) : scene.for_training);
    if (scene.for_training && scene.for_validation) {
      throw Error(
          fmt::format("scene {} of {} is in both the training and the validation split: "
                      "give splits that do not overlap, or --no-val",
                      scene.id, source.path.string()));
    }
  }
  if (source.trains) {
    const char* rule =
        trains_on_the_rest ? "leaving out the validation scenes" : "after its ImageSets";
    reporter.Note("Training on " + Describe(source, &SceneRecord::for_training, train_split, rule));
  }
  if (std::ranges::any_of(source.scenes, &SceneRecord::for_validation)) {
    reporter.Note("Validating on " + Describe(source, &SceneRecord::for_validation, val_split,
                                              "after its ImageSets/val.txt"));
  }
}

// The end of a recording has the least in common with the rest.
void HoldOutLastFifth(Source& source, Reporter& reporter) {
  constexpr std::size_t kLeastScenes = 10;
  std::vector<SceneRecord*> scenes;
  for (SceneRecord& scene : source.scenes) {
    if (scene.for_validation) return;
    if (scene.for_training && source.labelled.HasLabels(scene.id)) scenes.push_back(&scene);
  }
  if (scenes.size() < kLeastScenes) return;
  const auto held = std::span(scenes).last(scenes.size() / 5);
  for (SceneRecord* scene : held) std::swap(scene->for_training, scene->for_validation);
  reporter.Note(
      fmt::format("Holding out {} of those, from {} on, for validation", held.size(), held[0]->id));
}

void ChooseScenes(std::vector<Source>& sources, const TrainingDataOptions& options,
                  std::vector<SkippedScene>& skipped, Reporter& reporter) {
  std::optional<Split> train_split;
  std::optional<Split> val_split;
  const auto open = [](const Source& source, const fs::path& name) {
    return source.dataset != nullptr ? source.dataset->OpenSplit(name) : Split(name);
  };
  if (options.train_split) train_split = open(sources.front(), *options.train_split);
  if (options.val_split) val_split = open(sources.back(), *options.val_split);
  for (Source& source : sources) {
    if (source.dataset != nullptr) source.dataset->Announce(reporter);
    MarkScenes(source, train_split, val_split, options.val.has_value(), reporter);
    if (options.holds_out && source.dataset != nullptr && source.validates && !val_split)
      HoldOutLastFifth(source, reporter);
  }
  for (const std::optional<Split>* split : {&train_split, &val_split}) {
    if (!*split) continue;
    for (const SkippedScene& scene : (*split)->Unmatched()) {
      reporter.WarnSkipped(skipped.emplace_back(scene));
    }
  }
}

// The classes and near clip that all sources must share.
StoreHeader CommonHeader(const std::vector<Source>& sources, const TrainingDataOptions& options) {
  std::vector<std::string> classes = options.classes;
  std::optional<double> near_clip = options.near_clip;
  for (const Source& source : sources) {
    if (!source.store) continue;
    const StoreHeader& header = source.store->Header();
    if (near_clip && *near_clip != header.near_clip) {
      throw InputError(source.path,
                       fmt::format("was prepared with --near-clip {}, but this run uses {}",
                                   header.near_clip, *near_clip));
    }
    near_clip = header.near_clip;
    for (const std::string& name : header.classes) {
      if (options.classes.empty() && !FindClass(classes, name)) classes.push_back(name);
    }
  }
  return {classes.empty() ? DefaultClasses() : classes, near_clip.value_or(kDefaultNearClip)};
}

std::vector<SceneTask> ListTasks(const Source& source, const TrainingDataOptions& options) {
  if (source.labelled.results && !options.more_examples)
    throw InputError(source.path,
                     "holds results, which tune only the bundled road and its proposer");
  std::vector<SceneTask> tasks;
  for (const SceneRecord& scene : source.scenes) {
    if (!scene.for_training && !scene.for_validation) continue;
    tasks.push_back({source.labelled.results ? nullptr : source.dataset, scene});
    if (!options.more_examples || !source.labelled.HasLabels(scene.id)) continue;
    tasks.back().make_examples = [&, id = scene.id] {
      return options.more_examples(source.labelled, id);
    };
  }
  return tasks;
}

// Makes a source a store of these scenes.
void PrepareSource(Source& source, std::span<const SceneTask> tasks, const StoreHeader& header,
                   const fs::path& scratch, const TrainingDataOptions& options,
                   std::vector<SkippedScene>& skipped, Reporter& reporter) {
  if (tasks.empty()) return;
  // Never committed. Its name is unlike those of other ranks, which may be on other machines.
  const AtomicFile file(scratch / fmt::format("source-{:x}.h5", std::random_device()()));
  const PrepareSummary summary = PrepareStore(tasks, header, file.TemporaryPath(), reporter);
  skipped.insert(skipped.end(), summary.skipped.begin(), summary.skipped.end());
  source.store = OpenStore(file.TemporaryPath(), options);
  source.scenes = source.store->Scenes();
}

// Gives a folder's chosen scenes their fingerprints, and drops those that cannot be trained on.
void KeepReadableScans(Source& source, std::vector<SkippedScene>& skipped, Reporter& reporter) {
  std::erase_if(source.scenes, [&](const SceneRecord& scene) {
    return !(scene.for_training || scene.for_validation) || !source.labelled.HasLabels(scene.id);
  });
  std::vector<SceneRecord> readable;
  std::size_t done = 0;
  OrderedMap(
      source.scenes.size(),
      [&](std::size_t k) { return TryUprightScan(source.labelled, source.scenes[k].id); },
      [&](const ScanReading& reading) {
        const SceneRecord& scene = source.scenes[done++];
        if (reading.fault) {
          reporter.WarnSkipped(skipped.emplace_back(scene.id, *reading.fault));
        } else {
          readable.emplace_back(scene).fingerprint = reading.fingerprint;
        }
      });
  source.scenes = std::move(readable);
}

void RefuseCopies(const std::vector<Source>& sources) {
  std::map<std::uint64_t, std::string> validating;
  for (const Source& source : sources) {
    for (const SceneRecord& scene : source.scenes) {
      if (!scene.for_validation || scene.fingerprint == 0) continue;
      validating[scene.fingerprint] = scene.id + " of " + source.path.string();
    }
  }
  for (const Source& source : sources) {
    for (const SceneRecord& scene : source.scenes) {
      if (!scene.for_training || !validating.contains(scene.fingerprint)) continue;
      throw Error(
          fmt::format("scene {} of {} is in both the training and the validation split: it "
                      "has the same scan as validation scene {}",
                      scene.id, source.path.string(), validating[scene.fingerprint]));
    }
  }
}

ObjectSet Gather(const std::vector<Source>& sources, bool SceneRecord::* mark) {
  ObjectSet objects;
  for (const Source& source : sources) {
    std::vector<bool> chosen;
    chosen.reserve(source.scenes.size());
    for (const SceneRecord& scene : source.scenes) chosen.push_back(scene.*mark);
    if (source.store) objects.Add(source.store, chosen, source.weight, source.path.string());
  }
  return objects;
}

void KeepTrainedClasses(TrainingData& data, const std::vector<std::string>& wanted,
                        Reporter& reporter) {
  data.train.KeepClasses(wanted);
  if (data.train.Size() == 0) {
    throw Error(fmt::format("the training scenes hold no {}", fmt::join(wanted, " or ")));
  }
  const std::vector<std::size_t> counts = data.train.ClassCounts();
  std::vector<std::string> present;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (counts[i] > 0) {
      present.push_back(wanted[i]);
    } else {
      reporter.Warn("the training scenes hold no " + wanted[i]);
    }
  }
  data.train.KeepClasses(present);
  data.val.KeepClasses(present);
}

}  // namespace

void RequireWeights(const TrainingDataOptions& options) {
  const std::vector<double>& weights = options.weights;
  const auto is_usable = [](double weight) { return weight >= 1e-9 && weight <= 1e9; };
  RequireOption(
      weights.empty() ||
          (weights.size() == options.train.size() && std::ranges::all_of(weights, is_usable)),
      "--weights", weights,
      fmt::format("one positive number for each of the {} --train sources", options.train.size()));
}

std::vector<ChosenScans> ChooseScans(const TrainingDataOptions& options,
                                     std::vector<SkippedScene>& skipped, Reporter& reporter) {
  std::vector<Source> sources = OpenSources(options, Stored::kScans, reporter);
  ChooseScenes(sources, options, skipped, reporter);
  for (Source& source : sources) {
    if (source.dataset != nullptr) KeepReadableScans(source, skipped, reporter);
  }
  RefuseCopies(sources);
  std::vector<ChosenScans> chosen;
  chosen.reserve(sources.size());
  for (Source& source : sources) {
    chosen.emplace_back(source.labelled, source.scans, source.scenes, source.weight);
  }
  return chosen;
}

TrainingData LoadTrainingData(const TrainingDataOptions& options, const fs::path& scratch,
                              Reporter& reporter) {
  std::vector<Source> sources = OpenSources(options, Stored::kFrustums, reporter);
  TrainingData data;
  const StoreHeader header = CommonHeader(sources, options);
  CheckClasses(header.classes);
  ChooseScenes(sources, options, data.skipped, reporter);
  for (Source& source : sources) {
    if (!source.store)
      PrepareSource(source, ListTasks(source, options), header, scratch, options, data.skipped,
                    reporter);
  }
  RefuseCopies(sources);
  if (!options.simulated.empty()) {
    double real = 0;
    for (Source& source : sources)
      real += source.weight.emplace(
          std::ranges::count(source.scenes, true, &SceneRecord::for_training));
    sources.push_back({.path = "simulator", .weight = kSimulatedPerReal * real});
    PrepareSource(sources.back(), options.simulated, header, scratch, options, data.skipped,
                  reporter);
  }

  data.near_clip = header.near_clip;
  data.train = Gather(sources, &SceneRecord::for_training);
  data.val = Gather(sources, &SceneRecord::for_validation);
  KeepTrainedClasses(data, header.classes, reporter);
  if ((options.val || options.val_split) && data.val.Size() == 0) {
    throw Error(
        fmt::format("the validation scenes hold no {}", fmt::join(data.val.Classes(), " or ")));
  }
  return data;
}

}  // namespace frustum
