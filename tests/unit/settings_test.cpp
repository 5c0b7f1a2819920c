#include "io/settings.hpp"

#include "sim/rig.hpp"
#include "support.hpp"

namespace frustum {
namespace {

struct Knobs {
  bool flag = false;
  int count = 0;
  double rate = 0;
  std::string name;
  std::vector<int> widths;
  std::vector<std::string> words;

  Settings Bind() {
    return {{"a.flag", &flag}, {"a.count", &count},   {"a.rate", &rate},
            {"b.name", &name}, {"b.widths", &widths}, {"b.words", &words}};
  }
  bool operator==(const Knobs&) const = default;
};

Knobs Parse(const std::string& text) {
  Knobs values;
  ApplyToml(text, "c.toml", 1, values.Bind());
  return values;
}

Knobs Assigned(const std::vector<std::string>& assignments) {
  Knobs values;
  for (const std::string& assignment : assignments) ApplyAssignment(assignment, values.Bind());
  return values;
}

TEST(Settings, ATableWithNoNameIsAnError) {
  for (const char* text : {"[\n", "[[[1]]]", "[{}]"}) {
    EXPECT_THAT([&] { Parse(text); }, Fails("c.toml:1:"));
  }
}

TEST(Settings, RoundTripExactly) {
  Knobs values{true, -3, 0.1 + 0.2, "say \"é\"\\\n", {1, 2}, {"x", "y z"}};
  EXPECT_EQ(Parse(FormatToml(1, values.Bind())), values);
}

TEST(Settings, NumbersConvertOnlyWithoutLoss) {
  EXPECT_EQ(Parse("a.count = 1e3\na.rate = 2"), (Knobs{.count = 1000, .rate = 2}));
  for (const char* value : {"1.5", "true", "'3'", "3000000000", "nan", "1e300"}) {
    EXPECT_THAT([&] { Parse(std::string("a.count = ") + value); },
                Fails("c.toml:1: a.count must be a whole number"))
        << value;
  }
  EXPECT_THAT([] { Parse("a.flag = 1"); }, Fails("true or false"));
}

TEST(Settings, FaultsNameTheirLine) {
  EXPECT_THAT([] { Parse("[a]\nflag = true\nrat = 1"); },
              Fails("c.toml:3: unknown key 'a.rat'. Known: a.flag, a.count, a.rate"));
  EXPECT_THAT([] { Parse("[c]"); }, Fails("c.toml:1: unknown key 'c'"));
  EXPECT_THAT([] { Parse("\n[a"); }, Fails("c.toml:2:"));
  EXPECT_THAT([] { Parse("version = 2"); }, Fails("a later frustum"));
  EXPECT_THAT([] { Parse("b.widths = " + std::string(2000, '[')); }, Fails("c.toml:1:"));
}

TEST(Settings, AssignmentsNeedNoQuotesOrBrackets) {
  const Knobs expected{true, 2000, 1e-3, "cosine", {8}, {"x", "y"}};
  EXPECT_EQ(Assigned({"a.flag=true", "a.count=2e3", "a.rate=1e-3", "b.name=cosine", "b.widths=8",
                      "b.words=x,y"}),
            expected);
  EXPECT_EQ(Assigned({"a.flag = true", "a.count=2000", "a.rate=.001", "b.name='cosine'",
                      "b.widths=[8]", "b.words=[\"x\", \"y\"]"}),
            expected);
  EXPECT_THAT([] { Assigned({"a.cont=1"}); }, Fails<OptionError>("unknown key 'a.cont'"));
  EXPECT_THAT([] { Assigned({"a.count=many"}); },
              Fails<OptionError>("a.count must be a whole number, but is 'many'"));
  EXPECT_THAT([] { Assigned({"a.count"}); }, Fails<OptionError>("KEY=VALUE"));
}

TEST(SimulatedRig, KeepsDefaultsAndChecksValues) {
  const TempFolder folder;
  const SimulatedRig rig = LoadSimulatedRig(
      folder.Write("rig.toml", "[lidar]\r\nbeams = 5\r\nelevations = [10, 0, -20]\r\n"));
  EXPECT_EQ(rig.camera.width, SimulatedRig().camera.width);
  EXPECT_DOUBLE_EQ(rig.lidar.Elevation(1), Radians(5));
  EXPECT_DOUBLE_EQ(rig.lidar.Elevation(4), Radians(-20));
  EXPECT_THAT([&] { LoadSimulatedRig(folder.Write("rig.toml", "lidar.beams = 0")); },
              Fails("rig.toml: lidar.beams is 0, but must be between"));
  EXPECT_THAT([&] { LoadSimulatedRig(folder.Write("rig.toml", "camera.position = [1]")); },
              Fails("a list of 3 numbers"));
}

}  // namespace
}  // namespace frustum
