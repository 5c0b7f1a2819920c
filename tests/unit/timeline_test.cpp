#include "sources/folder/timeline.hpp"

#include "support.hpp"

namespace frustum {
namespace {

using testing::HasSubstr;

class Timeline : public testing::Test {
 protected:
  std::map<std::string, Moment> Read(const std::vector<std::string>& names) {
    return ReadTimeline(folder.Path(), names, notes);
  }
  TempFolder folder;
  RecordingReporter notes;
};

TEST_F(Timeline, LinesGoWithScansInNaturalOrder) {
  folder.Write("times.txt", "5\n6.5\n7\n");
  const auto moments = Read({"s10", "s2", "s009"});
  EXPECT_EQ(moments.at("s2").seconds, 5);
  EXPECT_EQ(moments.at("s009").seconds, 6.5);
  EXPECT_EQ(moments.at("s10").seconds, 7);
  EXPECT_FALSE(moments.at("s2").world_from_lidar);
  EXPECT_THAT([&] { Read({"1", "2"}); }, Fails("has 3 lines, but needs one for each of the 2"));
}

TEST_F(Timeline, NamesAreTimesUnlessTheyOnlyCount) {
  EXPECT_EQ(Read({"1700000000.5", "1700000001.25"}).at("1700000001.25").seconds, 1700000001.25);
  EXPECT_EQ(notes.text, "");
  EXPECT_EQ(Read({"000004", "000009"}).at("000009").seconds, 0.1);
  EXPECT_THAT(notes.text, HasSubstr("10 scans a second"));
}

TEST_F(Timeline, NamesMayBeDatesOrLackTheZerosOfTheirNanoseconds) {
  // From date -u -d '2024-05-06 10:11:12' +%s.
  for (const char* name :
       {"2024-05-06-10-11-12-250", "cam0_20240506_101112.25", "20240506101112250",
        "2024-05-06T10:11:12.250Z", "run-2020-01-01-00-00-00__1714990272250000"}) {
    EXPECT_EQ(Read({name}).at(name).seconds, 1714990272.25) << name;
  }
  const std::string short_name = "1700000001.31250000";
  EXPECT_EQ(Read({"1700000000.937500000", short_name}).at(short_name).seconds, 1700000001.03125);
  EXPECT_EQ(Read({"1700000000.93750000", short_name}).at(short_name).seconds, 1700000001.3125);
}

TEST_F(Timeline, KittisAndTumsPosesAgree) {
  // A quarter turn to the left, at (5, 6, 7).
  for (const char* line : {"0 -1 0 5 1 0 0 6 0 0 1 7", "1700000000.5 5 6 7 0 0 0.7071 0.7071"}) {
    folder.Write("poses.txt", line);
    const Transform pose = Read({"a"}).at("a").world_from_lidar.value_or(Transform::Identity());
    EXPECT_LT((pose * Eigen::Vector3d(100, 0, 0) - Eigen::Vector3d(5, 106, 7)).norm(), 1e-9);
  }
  folder.Write("poses.txt", "2 0 0 5 0 2 0 6 0 0 2 7");
  EXPECT_THAT([&] { Read({"a"}); }, Fails("poses.txt:1:"));
}

// The vehicle drives along x at 10 m/s.
double PlaceAt(const std::map<std::string, Moment>& moments, const char* name) {
  const std::optional<Transform>& pose = moments.at(name).world_from_lidar;
  return pose ? pose->translation().x() : -1;
}

TEST_F(Timeline, PosesAreMatchedByTimeHoweverTheyWereSaved) {
  folder.Write("times.txt", "frame, timestamp\n0, 1700000000.25\n1, 1700000000.75\n");
  for (const char* poses : {
           "1700000001 10 0 0 0 0 0 1\n1700000000 0 0 0 0 0 0 1\n",
           "# t x y z\n1700000000.5;5;0;0;0;0;0;1\n1700000000.625;6.25;0;0;0;0;0;1\n",
           ("x,y,z,qw,qx,qy,qz,stamp\n0,0,0,1,0,0,0,1700000000000000000\n"
            "5,0,0,1,0,0,0,1700000000500000000\n10,0,0,1,0,0,0,1700000001000000000\n"),
           "1700000000 1 0 0 0 0 1 0 0 0 0 1 0\n1700000002 1 0 0 20 0 1 0 0 0 0 1 0\n",
           ",time,x,y,z,qx,qy,qz,qw\n0,1700000000,0,0,0,0,0,0,1\n1,1700000001,10,0,0,0,0,0,1\n",
           "0 2.5 0 0 0 0 0 1\n1 7.5 0 0 0 0 0 1\n",
       }) {
    folder.Write("poses.txt", poses);
    const auto moments = Read({"a", "b"});
    EXPECT_NEAR(PlaceAt(moments, "a"), 2.5, 1e-5) << poses;
    EXPECT_NEAR(PlaceAt(moments, "b"), 7.5, 1e-5) << poses;
  }
}

TEST_F(Timeline, ALongHoleCostsOnlyThePosesOfItsScans) {
  folder.Write("times.txt", "100.5\n105\n110.5\n");
  folder.Write("poses.txt",
               "100 0 0 0 0 0 0 1\n101 10 0 0 0 0 0 1\n110 100 0 0 0 0 0 1\n111 110 0 0 0 0 0 1\n");
  const auto moments = Read({"a", "b", "c"});
  EXPECT_EQ(PlaceAt(moments, "a"), 5);
  EXPECT_FALSE(moments.at("b").world_from_lidar);
  EXPECT_EQ(PlaceAt(moments, "c"), 105);
  EXPECT_THAT(notes.text, HasSubstr("1 scans, such as b"));
}

TEST_F(Timeline, ARepeatedTimeIsRefusedByItsLine) {
  folder.Write("poses.txt", "5.5 0 0 0 0 0 0 1\n6 1 0 0 0 0 0 1\n5.5 2 0 0 0 0 0 1\n");
  EXPECT_THAT([&] { Read({"a", "b", "c"}); }, Fails("poses.txt:3: has the same time as line 1"));
  folder.Write("times.txt", "1.7e9\n1.7e9\n");
  EXPECT_THAT([&] { Read({"a", "b"}); }, Fails("times.txt:2: has the same time as line 1"));
}

}  // namespace
}  // namespace frustum
