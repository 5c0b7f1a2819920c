#include "program.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <new>
#include <set>
#include <thread>

#include <fmt/format.h>
#include <malloc.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include "console.hpp"
#include "core/options.hpp"
#include "core/version.hpp"
#include "io/installed_files.hpp"
#include "io/relay.hpp"
#include "io/text.hpp"
#include "train/runtime/heartbeat.hpp"
#include "train/runtime/launcher.hpp"

namespace frustum {
namespace {

constexpr const char* kSourceGroup = "READING SCENES";

// By default glibc hands large blocks back to the kernel, so every scan, image and activation would
// be paid for again in page faults.
void KeepFreedMemory() {
#ifdef __GLIBC__
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread runs yet.
  // Older versions refuse a threshold above 32 MiB.
  if (::mallopt(M_MMAP_THRESHOLD, 1 << 30) == 0) ::mallopt(M_MMAP_THRESHOLD, 1 << 25);
  ::mallopt(M_TRIM_THRESHOLD, 1 << 30);
  // NOLINTEND(concurrency-mt-unsafe)
#endif
}

// The cores that this process may use. Ranks that are not bound to any share their machine's.
int DefaultThreads(const Ranks& ranks) {
  const int cores = tbb::info::default_concurrency();
  const int share = static_cast<int>(std::thread::hardware_concurrency()) / ranks.Local().count;
  return std::clamp(share, 1, cores);
}

Console& ProcessConsole() {
  static Console console;
  return console;
}

// After a GPU's error, destructors that free memory throw that error again. The user is to read of
// the error, and not of an abort.
[[noreturn]] void OnTerminate() {
  if (std::current_exception()) ExitWithError();
  std::abort();
}

// For the inside of a catch block.
ExitStatus ReportError(Console& console) {
  try {
    throw;
  } catch (const OptionError& error) {
    console.Fail(error.what(), "OptionError");
    return ExitStatus::kWrongUsage;
  } catch (const InputError& error) {
    console.Fail(error.what(), "InputError");
  } catch (const Error& error) {
    console.Fail(error.what());
  } catch (const std::bad_alloc&) {
    console.Fail("out of memory");
  } catch (const std::exception& error) {
    // Such as a GPU's, which only a fresh process gets over.
    if (!Heartbeat::ReportFault(MessageOf(error))) console.Fail(MessageOf(error));
  } catch (...) {
    console.Fail("an unknown error");
  }
  return ExitStatus::kFailed;
}

ExitStatus RunHere(Command& command, std::optional<int> threads, const Attempt& attempt,
                   Console& console) {
  std::unique_ptr<Ranks> ranks;
  try {
    ranks = command.UsesRanks() ? JoinRanks(command.MeetingFolder()) : std::make_unique<Ranks>();
    if (!ranks->IsFirst()) console.SetRank(ranks->Global().index);
    const Launch launch{threads.value_or(DefaultThreads(*ranks)), *ranks, attempt};
    RequireInRange("--threads", launch.threads, 1, 1024);
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, launch.threads);
    return tbb::task_arena(launch.threads).execute([&] { return command.Run(launch, console); });
  } catch (const std::exception&) {
    const ExitStatus status = ReportError(console);
    if (ranks) ranks->Abort(static_cast<int>(status));
    return status;
  }
}

int RunCommand(Command& command, std::optional<int> threads, Console& console) {
  const auto run = [&](const Attempt& attempt) {
    return static_cast<int>(RunHere(command, threads, attempt, console));
  };
  try {
    const std::optional<SupervisorOptions> supervision = command.Supervision();
    return supervision ? Supervise(*supervision, run, console) : run({});
  } catch (const std::exception&) {
    return static_cast<int>(ReportError(console));
  }
}

// For the words that a user may take for commands.
std::optional<std::string> WhereElse(std::string_view word) {
  if (word != "train" && word != "view") return std::nullopt;
  const std::string_view place =
      word == "train" ? "training is done by the programs train_frustum and train_mask_rcnn"
                      : "the 3D viewer is opened by scripts/view";
  if (!IsPythonPackage()) return std::string(place);
  return fmt::format("{}, which the Python package lacks: {}", place, kHowToGetFullBuild);
}

}  // namespace

void ExitWithError(const Ranks& ranks) {
  const auto status = static_cast<int>(ReportError(ProcessConsole()));
  std::fflush(nullptr);
  ranks.Abort(status);
  std::_Exit(status);
}

int RunProgram(const std::string& name, const std::vector<NamedCommand>& commands, int argc,
               char** argv) {
  KeepFreedMemory();
  std::set_terminate(OnTerminate);
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then an error like a full disk.
  Console& console = ProcessConsole();
  if (const auto place = argc > 1 && commands.size() > 1 ? WhereElse(argv[1]) : std::nullopt) {
    console.Fail(*place);
    return static_cast<int>(ExitStatus::kWrongUsage);
  }
  CLI::App app("Labels LiDAR recordings with point instances and tracked 3D boxes.", name);
  app.footer(fmt::format("Run '{} COMMAND --help' for a command's flags and an example.", name));
  const std::string version = fmt::format("{} {}", name, kVersion);
  app.set_version_flag("--version", version);
  app.require_subcommand(0, 1);

  std::optional<int> threads;
  bool quiet = false;
  std::vector<CLI::App*> parsers;
  for (const auto& [command_name, command] : commands) {
    CLI::App* parser =
        parsers.emplace_back(command_name.empty() ? &app : app.add_subcommand(command_name));
    command->Declare(*parser);
    parser->set_version_flag("--version", version);
    parser->add_option("--threads", threads, "How many cores to use; by default all")
        ->type_name("N");
    parser->add_flag("--quiet", quiet, "Report only warnings and errors");
  }

  try {
    app.parse(argc, argv);
    for (const CLI::App* parser : parsers) {
      for (const CLI::Option* flag : parser->get_options()) {
        if (flag->get_type_name() == "KEY=VALUE") RefuseRepeatedKeys(flag->results());
      }
    }
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const std::runtime_error& error) {
    const char* advice = IsRelayed() ? "" : "\nRun with --help for the flags and an example.";
    console.Fail(fmt::format("{}{}", error.what(), advice), "OptionError");
    return static_cast<int>(ExitStatus::kWrongUsage);
  }
  console.SetQuiet(quiet);
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (parsers[i]->parsed()) return RunCommand(*commands[i].command, threads, console);
  }
  std::cerr << app.help();
  return static_cast<int>(ExitStatus::kWrongUsage);
}

void AddSourceFlags(CLI::App& app, SourceOptions& options) {
  const auto add = [&](const char* flag, auto& value, const char* description) {
    return app.add_option(flag, value, description)->group(kSourceGroup)->capture_default_str();
  };
  add("--rig", options.rig,
      "The calibration of all scenes: a rig file, a KITTI calibration or another tool's")
      ->type_name("FILE");
  add("--point-width", options.scan_format.point_width,
      "Floats a point in .bin scans; by default 4");
  add("--intensity-max", options.scan_format.intensity_max,
      "The stored intensity that stands for 1; by default 1, 255, 4095 or 65535, as the scans "
      "need");
  add("--intensity-field", options.scan_format.intensity_field,
      "The field of the scans to take as the intensity, or 'none'")
      ->type_name("NAME");
  AddChoice(app, "--label-frame", options.label_frame,
            {{"camera", LabelFrame::kCamera}, {"lidar", LabelFrame::kLidar}},
            "The frame of the 3D boxes in KITTI's label lines; by default the camera's")
      ->group(kSourceGroup);
  AddChoice(app, "--protocol", options.protocol,
            {{"whole", Protocol::kWhole}, {"kitti", Protocol::kKitti}},
            "Whether objects are whole, or what their 2D boxes hold as in KITTI's benchmark, which "
            "is the default for KITTI's layouts")
      ->group(kSourceGroup);
  add("--camera-height", options.camera_height, "Above the road, in metres");
  app.add_flag_callback(
         "--no-level", [&] { options.level = false; },
         "Take the camera as level even if it is tilted against the LiDAR")
      ->group(kSourceGroup);
  add("--scan-dir", options.scan_dir, "Instead of velodyne")->type_name("NAME");
  add("--image-dir", options.image_dir, "Instead of image_2 or image_02")->type_name("NAME");
  add("--calib-dir", options.calib_dir, "Instead of calib")->type_name("NAME");
  add("--label-dir", options.label_dir,
      "Instead of labels, label_2 or label_02: also an export's folder, or the zip file that CVAT "
      "exported")
      ->type_name("NAME");
  add("--camera", options.camera, "Of KITTI's cameras; by default 2, or 0 in a Waymo export")
      ->type_name("N");
  add("--image", options.image, "The image, where DATA is one scan")->type_name("FILE");
  add("--pairs", options.pairs, "A scan and its image on each line, where their names differ")
      ->type_name("FILE");
  add("--max-time-gap", options.max_time_gap,
      "Instead, pair each scan with the image whose name is the nearest time")
      ->type_name("SECONDS");
  app.add_option("--class-map", options.class_map, "Rename classes of the labels and 2D boxes")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("FROM=TO,...")
      ->group(kSourceGroup);
}

std::vector<CLI::Option*> SourceFlags(CLI::App& app) {
  return app.get_options([](const CLI::Option* flag) { return flag->get_group() == kSourceGroup; });
}

void RefuseRepeatedKeys(std::span<const std::string> assignments) {
  std::set<std::string_view> keys;
  for (const std::string_view assignment : assignments) {
    const std::string_view key = Trimmed(assignment.substr(0, assignment.find('=')));
    if (!keys.insert(key).second) throw OptionError(fmt::format("{} is set twice", Quoted(key)));
  }
}

void RefuseFlags(const CLI::App& app, const std::vector<std::string>& flags,
                 std::string_view reason) {
  for (const std::string& flag : flags) {
    if (app.count(flag) > 0) throw OptionError(fmt::format("{} {}", flag, reason));
  }
}

void AddDeviceFlags(CLI::App& app, std::string& device, std::string& precision, bool& fused) {
  app.add_option("--device", device, "auto, cpu, cuda or cuda:N")->capture_default_str();
  app.add_option("--precision", precision,
                 "auto, fp32 or bf16; auto is bf16 on a GPU of compute capability 8.0 or later, "
                 "and for DETR on a CPU that has it")
      ->capture_default_str();
  app.add_flag_callback(
      "--no-fused", [&] { fused = false; },
      "Use LibTorch's plain operations instead of the fused kernels and CUDA graphs");
}

void AddGraphsFlag(CLI::App& app, DeviceOptions& options) {
  app.add_flag_callback(
      "--no-graphs", [&] { options.graphs = false; },
      "On a GPU, launch a training step's kernels one by one instead of as a CUDA graph");
}

void AddClassesFlag(CLI::App& app, std::vector<std::string>& classes,
                    const std::string& description) {
  app.add_option("--classes", classes, description)
      ->transform([](const std::string& name) { return std::string(Trimmed(name)); })
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A,B");
}

void RefuseOverwriting(const std::filesystem::path& input, const std::filesystem::path& output,
                       std::string_view flag) {
  if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored)) {
    throw OptionError(
        fmt::format("the results would overwrite {}: choose another {}", input.string(), flag));
  }
}

std::string_view MessageOf(const std::exception& error) {
  const std::string_view message = error.what();
  return message.substr(0, message.find("\nException raised from"));
}

void PrintResult(std::string_view text) {
  if (!(std::cout << text << std::flush)) throw Error("cannot write to the standard output");
}

}  // namespace frustum
