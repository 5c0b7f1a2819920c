#include <csignal>

#include "core/random.hpp"
#include "core/ranks.hpp"
#include "property.hpp"
#include "support.hpp"
#include "train/runtime/checkpoint_files.hpp"
#include "train/runtime/fault_drill.hpp"
#include "train/runtime/heartbeat.hpp"
#include "train/runtime/stop_signals.hpp"
#include "train/runtime/supervisor.hpp"

namespace frustum {
namespace {

using testing::HasSubstr;

RC_GTEST_PROP(Part, CoversEveryItemOnceAndEvenly, ()) {
  const int items = *rc::gen::inRange(0, 1000);
  const int count = *rc::gen::inRange(1, 50);
  int next = 0;
  for (int index = 0; index < count; ++index) {
    const Part part{index, count};
    RC_ASSERT(part.First(items) == next);
    RC_ASSERT(part.Size(items) == items / count || part.Size(items) == items / count + 1);
    next += part.Size(items);
  }
  RC_ASSERT(next == items);
}

class Checkpoints : public testing::Test {
 protected:
  static TensorFile Numbered(int number) {
    return {{{"x", {"U8", {3}, "abc"}}}, {{"number", std::to_string(number)}}};
  }
  TensorFile Read() {
    return files.Read(reporter).value_or(CheckpointFiles::Found{{}, Numbered(0)}).content;
  }
  int Newest() { return std::stoi(Read().metadata["number"]); }

  TempFolder folder;
  CheckpointFiles files{folder.Path()};
  RecordingReporter reporter;
};

TEST_F(Checkpoints, AnyFlippedBitOrCutIsHarmlessOrFallsBack) {
  EXPECT_EQ(Newest(), 0);
  files.Write(Numbered(1));
  files.Write(Numbered(2));
  const std::string whole = Bytes(files.NewestPath());
  Random random({1});
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << random.Index(8)));
    for (const std::string& damaged : {flipped, whole.substr(0, at)}) {
      WriteFile(files.NewestPath(), damaged);
      const TensorFile read = Read();
      EXPECT_EQ(read.tensors, Numbered(1).tensors) << at;
      EXPECT_THAT(read.metadata, testing::AnyOf(Numbered(1).metadata, Numbered(2).metadata)) << at;
    }
  }
}

TEST_F(Checkpoints, ADamagedOneNeverPushesOutAGoodOne) {
  files.Write(Numbered(1));
  files.Write(Numbered(2));
  WriteFile(files.NewestPath(), "damaged");
  EXPECT_EQ(Newest(), 1);
  files.Write(Numbered(3));
  EXPECT_EQ(Newest(), 3);
  fs::remove(files.NewestPath());
  EXPECT_EQ(Newest(), 1);
}

class Supervising : public testing::Test {
 protected:
  void TearDown() override { ReleaseStopSignals(); }
  int Run(int restarts, const std::function<int(const Attempt&)>& work) {
    return Supervise({.restarts = restarts, .log = folder / "log"}, work, reporter);
  }
  static int FailAt(int step) {
    Heartbeat::Enter(kTraining, step, "a\nb\n");
    Heartbeat::ReportFault("boom\nand a stack trace");
    return 1;
  }

  TempFolder folder;
  RecordingReporter reporter;
};

TEST_F(Supervising, PassesOnAnOrdinaryExitWithoutRetrying) {
  EXPECT_EQ(Run(3, [](const Attempt& attempt) { return 2 + attempt.restarts; }), 2);
  EXPECT_EQ(Run(3, [](const Attempt&) { return std::raise(SIGTERM); }), 128 + SIGTERM);
  EXPECT_EQ(reporter.text, "");
}

TEST_F(Supervising, ResumesOnlyAFolderThatItsOwnProcessClaimed) {
  const auto work = [](const Attempt& attempt) {
    if (attempt.resumes) return attempt.restarts;
    if (attempt.restarts == 2) Heartbeat::ClaimFolder();
    return FailAt(10 * attempt.restarts);
  };
  EXPECT_EQ(Run(5, work), 3);
  EXPECT_THAT(reporter.text, HasSubstr("boom, in training at step 20, on a, b. Restart 3"));
}

TEST_F(Supervising, DoesWithoutGraphsAfterABrokenCaptureOnly) {
  const auto work = [](const Attempt& attempt) {
    if (attempt.restarts == 3) return attempt.graphs ? 0 : 7;
    if (attempt.restarts != 1) return FailAt(10 * attempt.restarts);
    if (attempt.graphs) Heartbeat::ReportFault(CaptureError("it waited").what());
    return 1;
  };
  EXPECT_EQ(Run(5, work), 7);
  EXPECT_THAT(reporter.text, HasSubstr("Restart 1 of at most 5\n"));
  EXPECT_THAT(reporter.text, HasSubstr("Restart 2 of at most 5, without CUDA graphs"));
}

TEST_F(Supervising, RestartsABoundedNumberOfTimes) {
  EXPECT_THAT([&] { Run(2, [](const Attempt& attempt) { return FailAt(10 * attempt.restarts); }); },
              Fails<Error>("at step 20, on a, b. No restart is left"));
}

TEST_F(Supervising, DiagnosesAFailureThatRepeats) {
  EXPECT_THAT([&] { Run(9, [](const Attempt& attempt) { return attempt.probe ? 0 : FailAt(7); }); },
              Fails<Error>("builds up during the run"));
  EXPECT_THAT([&] { Run(9, [](const Attempt&) { return std::raise(SIGKILL); }); },
              Fails<Error>("outgrown its memory"));
}

TEST(FaultDrill, ReadsItsSpelling) {
  EXPECT_EQ(FaultDrill("nan@3-5", false).At(5), Fault::kNan);
  EXPECT_EQ(FaultDrill("nan@3-5", false).At(6), std::nullopt);
  EXPECT_EQ(FaultDrill("crash@3", true).At(3), std::nullopt);
  EXPECT_EQ(FaultDrill("crash@3,always", true).At(3), Fault::kCrash);
  for (const char* bad : {"nan", "nan@", "nan@0", "nan@5-3", "fire@3", "nan@3,twice"}) {
    EXPECT_THAT([&] { FaultDrill(bad, false); }, Fails<OptionError>("FRUSTUM_FAULT is")) << bad;
  }
}

TEST(Files, OnlyOurOwnTemporariesAreRemoved) {
  const TempFolder folder;
  const AtomicFile file(folder / "a.txt");
  WriteFile(file.TemporaryPath(), "left behind");
  const fs::path users = folder.Write(".notes.tmp", "mine");
  RemoveTemporaries(folder.Path());
  EXPECT_FALSE(fs::exists(file.TemporaryPath()));
  EXPECT_TRUE(fs::exists(users));
}

}  // namespace
}  // namespace frustum
