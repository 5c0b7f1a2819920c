#include "program.hpp"

#include <csignal>
#include <iostream>
#include <new>

#include <fmt/format.h>
#include <malloc.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include "console.hpp"
#include "core/options.hpp"
#include "core/version.hpp"

namespace frustum {
namespace {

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

ExitStatus RunCommand(Command& command, int threads, Console& console) {
  try {
    RequireInRange("--threads", threads, 1, 1024);
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute([&] { return command.Run(threads, console); });
  } catch (const OptionError& error) {
    console.Fail(error.what());
    return ExitStatus::kWrongUsage;
  } catch (const std::bad_alloc&) {
    console.Fail("out of memory");
  } catch (const std::exception& error) {
    // LibTorch appends a stack trace to its messages.
    const std::string_view message = error.what();
    console.Fail(message.substr(0, message.find("\nException raised from")));
  }
  return ExitStatus::kFailed;
}

}  // namespace

int RunProgram(const std::string& name, const std::vector<NamedCommand>& commands, int argc,
               char** argv) {
  KeepFreedMemory();
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then an error like a full disk.
  Console console;
  CLI::App app("Point-cloud instance segmentation from LiDAR scans and 2D boxes.", name);
  app.footer(fmt::format("Run '{} COMMAND --help' for a command's flags and an example.", name));
  const std::string version = fmt::format("{} {}", name, kVersion);
  app.set_version_flag("--version", version);
  app.require_subcommand(0, 1);

  int threads = tbb::info::default_concurrency();
  bool quiet = false;
  std::vector<CLI::App*> parsers;
  for (const auto& [command_name, command] : commands) {
    CLI::App* parser =
        parsers.emplace_back(command_name.empty() ? &app : app.add_subcommand(command_name));
    command->Declare(*parser);
    parser->set_version_flag("--version", version);
    parser->add_option("--threads", threads, "How many cores to use")->capture_default_str();
    parser->add_flag("--quiet", quiet, "Report only warnings and errors");
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    console.Fail(fmt::format("{}\nRun with --help for the flags and an example.", error.what()));
    return static_cast<int>(ExitStatus::kWrongUsage);
  }
  console.SetQuiet(quiet);
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (parsers[i]->parsed()) {
      return static_cast<int>(RunCommand(*commands[i].command, threads, console));
    }
  }
  std::cerr << app.help();
  return static_cast<int>(ExitStatus::kWrongUsage);
}

void AddDatasetFlags(CLI::App& app, DatasetOptions& options) {
  const auto add = [&](const char* flag, auto& value, const char* description) {
    return app.add_option(flag, value, description)->group("READING SCENES")->capture_default_str();
  };
  add("--point-width", options.scan_format.point_width, "Floats a point in .bin scans");
  add("--intensity-max", options.scan_format.intensity_max,
      "The stored intensity that stands for 1");
  add("--camera-height", options.camera_height, "Above the road, in metres");
  app.add_flag_callback(
         "--no-level", [&] { options.level = false; },
         "Take the camera as level even if it is tilted against the LiDAR")
      ->group("READING SCENES");
  add("--scan-dir", options.scan_dir, "Instead of velodyne")->type_name("NAME");
  add("--image-dir", options.image_dir, "Instead of image_2 or image_02")->type_name("NAME");
  add("--calib-dir", options.calib_dir, "Instead of calib")->type_name("NAME");
  add("--label-dir", options.label_dir, "Instead of label_2 or label_02")->type_name("NAME");
}

void AddDeviceFlags(CLI::App& app, DeviceOptions& options) {
  app.add_option("--device", options.device, "auto, cpu, cuda or cuda:N")->capture_default_str();
  app.add_option("--precision", options.precision,
                 "auto, fp32 or bf16; auto is bf16 on a GPU of compute capability 8.0 or later")
      ->capture_default_str();
  app.add_flag_callback(
      "--no-fused", [&] { options.fused = false; },
      "Use LibTorch's plain operations instead of the fused kernels and CUDA graphs");
}

void AddClassesFlag(CLI::App& app, std::vector<std::string>& classes,
                    const std::string& description) {
  app.add_option("--classes", classes, description)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A,B");
}

void PrintResult(std::string_view text) {
  if (!(std::cout << text << std::flush)) throw Error("cannot write to the standard output");
}

}  // namespace frustum
