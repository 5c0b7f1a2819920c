#include <cmath>

#include "core/random.hpp"
#include "formats/cloud/scan_file.hpp"
#include "formats/image/image_file.hpp"
#include "formats/weights/safetensors.hpp"
#include "property.hpp"
#include "support.hpp"

namespace frustum {
namespace {

class BinaryFiles : public testing::Test {
 protected:
  // A ring of 600 points, in rows of `width` floats whose fourth is `intensity`.
  fs::path Ring(int width, float intensity) const {
    std::vector<float> values;
    for (int i = 0; i < 600; ++i) {
      const float angle = static_cast<float>(i) / 100;
      const std::vector<float> row{
          20 * std::cos(angle), 20 * std::sin(angle), -1.5F, intensity, 7, 0, 0, 0};
      values.insert(values.end(), row.begin(), row.begin() + width);
    }
    return folder.Write("scan.bin", BytesOf(values));
  }

  TensorFile Tensors(const std::string& header, const std::string& data) const {
    const std::vector<std::uint64_t> length{header.size()};
    return ReadSafetensors(
        folder.Write("t.safetensors", std::string(BytesOf(length)) + header + data));
  }

  TempFolder folder;
};

TEST_F(BinaryFiles, ScansOfOtherWidthsAndScalesReadTheSame) {
  const Scan expected = ReadScan(Ring(4, 0.2F));
  const Scan wide = ReadScan(Ring(5, 51), {.point_width = 5, .intensity_max = 255});
  EXPECT_EQ(wide.points, expected.points);
  EXPECT_EQ(wide.intensities, expected.intensities);
  EXPECT_EQ(ReadScan(Ring(3, 0), {.point_width = 3}).points, expected.points);
  EXPECT_TRUE(ReadScan(folder.Write("empty.bin", "")).points.empty());
}

TEST_F(BinaryFiles, AWrongScanFormatNamesTheFlag) {
  for (const int width : {3, 5, 6, 8}) {
    EXPECT_THAT([&] { ReadScan(Ring(width, 0.2F)); },
                Fails("--point-width " + std::to_string(width)));
  }
  std::vector<float> unordered(6000);
  Random random({1});
  for (float& value : unordered) value = static_cast<float>(random.Symmetric(40));
  EXPECT_THAT([&] { ReadScan(folder.Write("mixed.bin", BytesOf(unordered))); },
              Fails("another --point-width"));
  EXPECT_EQ(ReadScan(Ring(8, 0.2F), {.point_width = 4}).points.size(), 1200U);
  EXPECT_THAT([&] { ReadScan(folder.Write("cut.bin", std::string(37, '\0'))); },
              Fails("5 bytes are left over after 2 points"));
}

TEST_F(BinaryFiles, ADataSetHasOneScaleOfIntensities) {
  const auto scan = [&](const char* name, float intensity) {
    fs::rename(Ring(4, intensity), folder / name);
    return folder / name;
  };
  RecordingReporter heard;
  const std::vector samples{scan("a.bin", 510), scan("b.bin", 900), scan("c.bin", 20)};
  const ScanReader reader({}, samples, heard);
  EXPECT_THAT(heard.text, testing::HasSubstr("divided by 4095"));
  EXPECT_FLOAT_EQ(reader.Read(samples[2]).scan.intensities[0], 20.0F / 4095);
  EXPECT_THAT([&] { reader.Read(scan("d.bin", 0.5F)); }, Fails("--intensity-max"));
  EXPECT_THAT([&] { reader.Read(scan("e.bin", 60'000)); }, Fails("--intensity-max"));

  const ScanReader told({.intensity_max = 1}, samples, heard);
  EXPECT_THAT(heard.text, testing::HasSubstr("far above the stated scale of 1"));
  EXPECT_EQ(told.Read(samples[2]).scan.intensities[0], 20);
}

TEST_F(BinaryFiles, AnOversizedFileIsRefusedUnread) {
  const fs::path path = folder.Write("huge.bin", "");
  fs::resize_file(path, std::uintmax_t{1} << 32);
  EXPECT_THAT([&] { ReadScan(path); }, Fails("over the limit"));
  EXPECT_THAT([&] { ReadScan(folder / "missing.bin"); },
              Fails("missing.bin: cannot read: No such file"));
}

TEST_F(BinaryFiles, PngRoundTripsAndItsDamageIsNamed) {
  const Image image = SimulateScene(QuickSimulation(), 0).scene.views[0].image;
  WritePng(folder / "image.jpg", image);  // The content decides, not the name.
  EXPECT_EQ(ReadImage(folder / "image.jpg").rgb, image.rgb);
  const std::string bytes = Bytes(folder / "image.jpg");
  EXPECT_THAT([&] { ReadImage(folder.Write("cut.png", bytes.substr(0, bytes.size() / 2))); },
              Fails("cut.png: bad PNG: the file is truncated"));
  EXPECT_THAT([&] { ReadImage(folder.Write("cut.jpg", "\xFF\xD8\xFF")); },
              Fails("cut.jpg: bad JPEG"));
  EXPECT_THAT([&] { ReadImage(folder.Write("empty.png", "")); }, Fails("neither a PNG nor a JPEG"));
}

TEST_F(BinaryFiles, SafetensorsRoundTripWithScalarsAndEmptyTensors) {
  const TensorFile file{{{"a", {"F32", {2}, "12345678"}},
                         {"scalar", {"I64", {}, "abcdefgh"}},
                         {"empty", {"BF16", {0, 3}, ""}}},
                        {{"note", "\"é\""}}};
  WriteSafetensors(folder / "t.safetensors", file);
  const TensorFile read = ReadSafetensors(folder / "t.safetensors");
  EXPECT_EQ(read.tensors, file.tensors);
  EXPECT_EQ(read.metadata, file.metadata);
}

TEST_F(BinaryFiles, SafetensorsSpansAreChecked) {
  const std::string one = R"("a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]})";
  EXPECT_THAT([&] { Tensors("{" + one + "}", "12"); },
              Fails("declares 4 bytes of tensors and holds 2"));
  EXPECT_THAT(
      [&] {
        Tensors("{" + one + R"(,"b":{"dtype":"F32","shape":[1],"data_offsets":[2,6]}})", "123456");
      },
      Fails("overlap"));
  EXPECT_THAT(
      [&] {
        Tensors(R"({"a":{"dtype":"F32","shape":[2147483648,2147483648,4],"data_offsets":[0,0]}})",
                "");
      },
      Fails("entry 'a': bytes 0 to 0 do not fit"));
  EXPECT_THAT(
      [&] { Tensors(R"({"a":{"dtype":"F32","shape":[-1],"data_offsets":[0,4]}})", "1234"); },
      Fails("not a size"));
  EXPECT_THAT([&] { ReadSafetensors(folder.Write("big", "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF{}")); },
              Fails("declares a header of"));
  EXPECT_THAT([&] { ReadSafetensors(folder.Write("zip", "PK\x03\x04 a PyTorch pickle")); },
              Fails("not a safetensors file"));
}

RC_GTEST_FIXTURE_PROP(BinaryFiles, ATruncatedSafetensorsFileIsAlwaysRefused, (std::uint64_t seed)) {
  WriteSafetensors(folder / "whole", {{{"a", {"F32", {2}, "12345678"}}}, {}});
  const std::string bytes = Bytes(folder / "whole");
  RC_ASSERT_THROWS_AS(
      ReadSafetensors(folder.Write("cut", bytes.substr(0, Random({seed}).Index(bytes.size())))),
      InputError);
}

TEST_F(BinaryFiles, AnUncommittedFileLeavesTheOldOneAndNoLitter) {
  const fs::path path = folder.Write("model", "old");
  {
    const AtomicFile file(path);
    WriteFile(file.TemporaryPath(), "new");
  }
  EXPECT_EQ(Bytes(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.Path()), {}), 1);
  EXPECT_THAT([&] { WriteFile(path / "below", ""); }, Fails<Error>("model: cannot write"));
}

}  // namespace
}  // namespace frustum
