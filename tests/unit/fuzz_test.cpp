// Damages a small valid file of each format in many seeded ways. A reader must take the result or
// throw an InputError that names it. FRUSTUM_FUZZ_RUNS sets how many for each; see docs/testing.md.

#include <array>
#include <functional>

#include "core/environment.hpp"
#include "core/random.hpp"
#include "correct/edits_file.hpp"
#include "formats/calibration/camera_file.hpp"
#include "formats/calibration/rig_file.hpp"
#include "formats/calibration/transform_file.hpp"
#include "formats/coco/coco_boxes.hpp"
#include "formats/image/image_file.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "formats/labels/datumaro_labels.hpp"
#include "formats/labels/lidar_labels.hpp"
#include "formats/labels/supervisely_labels.hpp"
#include "formats/nuscenes/table_rows.hpp"
#include "formats/trajectory/trajectory_files.hpp"
#include "formats/weights/safetensors.hpp"
#include "frustum/projector.hpp"
#include "io/text.hpp"
#include "propose/box_files.hpp"
#include "sources/folder/label_store.hpp"
#include "sources/folder/scene_pairs.hpp"
#include "sources/images/image_source.hpp"
#include "sources/split.hpp"
#include "support.hpp"

namespace frustum {
namespace {

using namespace std::string_literals;

struct Format {
  std::string title;
  std::string name;
  std::string seed;
  std::function<void(const fs::path&)> read;
};

void PrintTo(const Format& format, std::ostream* out) { *out << format.title; }

void Mutate(std::string& bytes, Random& random) {
  static const std::vector<std::string_view> kWords = SplitAt(
      "0 -1 1 2 3 8 65536 1e9 1e308 nan -inf 1e-320 0.5 19999999 2147483648 4294967295 "
      "99999999999999999999 \t [] {} null true \"\" *a &a [[1]] \n \r list _ \xFF\xFE F U I double "
      "uchar",
      " ");
  constexpr std::string_view kBreaks = " \n,:[]{}=";
  const std::size_t at = random.Index(bytes.size() + 1);
  const std::size_t from = random.Index(bytes.size() + 1);
  const auto around = [&](std::size_t place, std::string_view breaks) {
    const std::size_t start = bytes.find_last_of(breaks, place) + 1;
    return std::pair(start, std::min(bytes.find_first_of(breaks, start), bytes.size()) - start);
  };
  const auto [word, word_size] = around(at, kBreaks);
  const auto [line, line_size] = around(at, "\n");
  const auto [other, other_size] = around(from, kBreaks);
  switch (random.Index(10)) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      bytes.erase(at, 1 + random.Index(8));
      break;
    case 2:
      bytes.replace(at, 1, 1, static_cast<char>(random.Bits()));
      break;
    case 3:
      bytes.insert(at, bytes.substr(from, random.Index(40)));
      break;
    case 4:
      bytes.erase(line, line_size + 1);
      break;
    case 5:
      bytes.insert(around(from, "\n").first, bytes.substr(line, line_size + 1));
      break;
    case 6:
      bytes.replace(word, word_size, bytes.substr(other, other_size));
      break;
    default:
      bytes.replace(word, word_size, kWords.at(random.Index(kWords.size())));
  }
}

void UseRig(const fs::path& path) {
  Reporter silent;
  for (const auto& [name, image, calibration] : LoadRigFile(path).Read(silent).cameras) {
    EXPECT_TRUE(calibration.level_from_camera.matrix().allFinite());
    Projector(calibration).PointAt({10, 10}, 5);
  }
}

void UseBoxes(const fs::path& path) {
  const BoxFiles files = OpenBoxFiles(path, {});
  if (files.has(files.first_name)) files.read(files.first_name);
}

std::string NpyFile(const std::string& description, std::size_t bytes) {
  const std::string header = "{'descr': " + description + ", }\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header +
         std::string(bytes, '?');
}

// The spaces make each of the header's numbers a word, which a mutation may replace.
std::string LasFile() {
  std::string file = "LASF" + std::string(20, ' ') + "\1\4" + std::string(70, ' ');
  file += "\xFF\0\0\0 \0\0 \0\24\0\0\0\0\0"s;
  file.resize(247, ' ');
  return file + "\2\0\0\0\0\0\0\0"s + std::string(40, '?');
}

std::vector<Format> Clouds() {
  const auto read = [](const fs::path& path) {
    const Scan cloud = ReadScan(path);
    EXPECT_TRUE(cloud.intensities.empty() || cloud.intensities.size() == cloud.points.size());
  };
  const std::string pcd =
      "VERSION 0.7\nFIELDS x y z _ intensity\nSIZE 4 4 8 1 2\nTYPE F F F U U\nCOUNT 1 1 1 2 1\n"
      "WIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA ";
  const std::string ply =
      " 1.0\nelement camera 1\nproperty uchar a\nelement vertex 2\nproperty float x\n"
      "property float y\nproperty double z\nproperty uchar intensity\nelement face 1\n"
      "property list uchar int corners\nend_header\n";
  return {
      {"TextPcd", "a.pcd", pcd + "ascii\n1 2 3 0 0 9\nnan 5 6 0 0 7\n", read},
      {"BinaryPcd", "a.pcd", pcd + "binary\n" + std::string(40, '?'), read},
      {"CompressedPcd", "a.pcd", pcd + "binary_compressed\n\5\0\0\0\50\0\0\0\0?\340\36\0"s, read},
      {"TextPly", "a.ply", "ply\nformat ascii" + ply + "1\n1 2 3 9\n4 5 6 7\n2 0 1\n", read},
      {"BinaryPly", "a.ply",
       "ply\nformat binary_big_endian" + ply + std::string(35, '?') + "\1\0\0\0\1"s, read},
      {"Npy", "a.npy", NpyFile("'<f4', 'fortran_order': True, 'shape': (3, 4)", 48), read},
      {"NpyFields", "a.npy",
       NpyFile("[('x', '>f8'), ('y', '>f4'), ('z', '>f4'), ('', '|V3'), ('i', '|u1')], "
               "'fortran_order': False, 'shape': (2,)",
               40),
       read},
      {"Las", "a.las", LasFile(), read},
      {"Csv", "a.csv", "//X,Y,Z,Intensity,t\n2\n1, 2, 3,9,\"0\"\n4,5,,7,1\n", read},
      {"Xyz", "a.xyz", "1,5 2 3 9\n4 5 6 7\n", read},
      {"Bin", "a.bin", std::string(4800, '?'), read}};
}

std::vector<Format> Calibrations() {
  const std::string pose = "[[0, -1, 0, 0], [0, 0, -1, 0.1], [1, 0, 0, 0], [0, 0, 0, 1]]";
  return {
      {"Rig", "a.toml",
       "version = 2\n[lidar]\nup = [0, 0, 1]\nheight = 2\npoint_width = 5\n[camera]\nwidth = 64\n"
       "height = 48\nfocal_length = [70, 70]\nprincipal_point = [30, 20]\nlens = \"fisheye\"\n"
       "distortion = [0.1, 0, 0, 0]\ncamera_from_lidar = " +
           pose,
       [](const fs::path& path) {
         UseRig(path);
         LoadSimulatedRig(path);
       }},
      {"DriveRig", "a.toml",
       "version = 3\n[cameras.front]\nwidth = 64\nheight = 48\nfocal_length = [70, 70]\n"
       "principal_point = [30, 20]\ncamera_from_lidar = " +
           pose +
           "\n[cameras.left]\nwidth = 8\nheight = 6\nfocal_length = [9, 9]\n"
           "principal_point = [4, 3]\nposition = [0, 1, 0]\n",
       UseRig},
      {"Times", "times.txt", "0.5\n1700000000.25\n", [](const fs::path& path) { ReadTimes(path); }},
      {"Poses", "poses.txt", "1 0 0 5 0 1 0 6 0 0 1 7\n0 -1 0 5 1 0 0 6 0 0 1 7\n",
       [](const fs::path& path) { ReadPoses(path); }},
      {"TumPoses", "poses.txt", "0 5 6 7 0 0 0.7071 0.7071\n",
       [](const fs::path& path) { ReadPoses(path); }},
      {"NamedPoses", "poses.txt",
       "#stamp_ns,x,y,z,qw,qx,qy,qz\n1700000000500000000,5,6,7,1,0,0,0\n1700000000000000000,5,6,8,"
       "1,0,0,0\n",
       [](const fs::path& path) { ReadPoses(path); }},
      {"CameraYaml", "a.yaml",
       "%YAML:1.0\nimage_width: 64\nimage_height: 48\ncamera_matrix: !!opencv-matrix\n  rows: 3\n"
       "  data: &a [70, 0, 30, 0, 70, 20, 0, 0, 1]\ndistortion_model: plumb_bob\n"
       "D: [-0.2, 0.1, 0, 0, 0]\nP: *a\nlidar_to_camera: " +
           pose,
       [](const fs::path& path) {
         UseRig(path);
         Reporter silent;
         ReadCameraFile(path, {.rectified = true}, silent);
       }},
      {"CameraJson", "a.json",
       R"({"intrinsics": {"fx": 70, "fy": 70, "cx": 30, "cy": 20, "k1": 0.1}, "resolution": [64, 48],
           "cam2lidar": {"rotation": {"x": -0.5, "y": 0.5, "z": -0.5, "w": 0.5}, "t": [0, 0, 1]}})",
       UseRig},
      {"Transform", "a.txt", pose,
       [](const fs::path& path) { ReadTransformFile(path, Direction::kLidarFromCamera); }},
      {"KittiCalibration", "calib.txt",
       "P2: 70 0 30 0 0 70 20 0 0 0 1 0\nR0_rect: 1 0 0 0 1 0 0 0 1\n"
       "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n",
       [](const fs::path& path) { ReadKittiCalibration(path); }}};
}

std::vector<Format> OtherToolsCalibrations() {
  const std::string pose = "0 -1 0 0 0 0 -1 0.1 1 0 0 0";
  const auto read_pose = [](const fs::path& path) {
    ReadTransformFile(path, Direction::kLidarFromCamera, "c");
  };
  return {
      {"CameraXml", "a.xml",
       "<?xml version=\"1.0\"?>\n<s>\n<width> 64 </width>\n<height> 48 </height>\n<K t=\"m\">\n"
       "<data> 70 0 30 0 70 20 0 0 1 </data>\n</K>\n<D>\n<_> 0.1 </_>\n<_> 0 "
       "</_>\n</D>\n<lidar2cam> " +
           pose + " </lidar2cam>\n</s>",
       UseRig},
      {"CameraText", "a.txt",
       "[image]\nwidth\n64\nheight = 48\n[left]\ncamera matrix\n70 0 30\n0 70 20\n0 0 "
       "1\ndistortion: "
       "0.1 0 0 0 0 0.1 0 0.2 0 0 0 0 0.01 0\nRcl: [0, -1, 0,\n0, 0, -1, 1, 0, 0]\nPcl 0 0 1\n",
       UseRig},
      {"WideAngleYaml", "a.yaml",
       "cam0:\n  camera_model: ds\n  intrinsics: [-0.2, 0.5, 70, 70, 30, 20]\n  resolution: [64, "
       "48]\n"
       "  binning_x: 2\n  roi: {x_offset: 2, y_offset: 0, width: 60, height: 48}\nCamera.bf: 3\n"
       "T_lidar_camera: [0, 0, 1, -0.5, 0.5, -0.5, 0.5]\n",
       UseRig},
      {"MatlabJson", "a.json",
       R"({"FocalLength": [70, 70], "PrincipalPoint": [30, 20], "ImageSize": [48, 64], "Skew": 0,
           "RadialDistortion": [0.1, 0], "TangentialDistortion": [0, 0], "cam2lidar": {"Dimensionality": 3,
           "Rotation": [0, -1, 0, 0, 0, -1, 1, 0, 0], "Translation": [0, 0, 1]}})",
       UseRig},
      {"PoseYaml", "a.yaml",
       "top:\n  c/link: {x: 0, y: 0, z: 1, roll: -90, pitch: 0, yaw: -90}\n"
       "  d: {rotation: [1, 0, 0, 0], translation: [0, 0, 1]}\n",
       read_pose}};
}

std::vector<Format> OtherToolsObjects() {
  const auto read_labels = [](const fs::path& path) {
    const View view{.calibration = SimulatedRig().GetCalibration()};
    LabelStore(path.parent_path(), LabelFrame::kLidar).ReadInLidarFrame("a", {.views = {view}});
  };
  return {
      {"YoloPose", "a.txt",
       "0, 0.5, 0.5, 0.1, 0.2, 0.5, 0.45, 2, 0.48, 0.5, 2, 0.52, 0.55, 1, 0.9, 3\n"
       "0 0,5 0,5 0,1 0,2 0,5 0,45 2 0,48 0,5 2 0,52 0,55 1 0,9 4\n",
       UseBoxes},
      {"CocoCorners", "a.json",
       R"([{"file_name": "a_png.rf.1f.png", "image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "area": 4},
           {"image_id": 2, "category_id": 3, "bbox": [2, 2, 5, 4], "area": 6}])",
       UseBoxes},
      {"Mmdetection", "a.json",
       R"({"labels": [0, 2], "scores": [0.9, 0.4], "bboxes": [[1, 2, 3, 4], [2, 2, 5, 4]]})",
       UseBoxes},
      {"Supervisely", "a.pcd.json",
       R"({"objects": [{"key": "k", "classTitle": "Car"}], "figures": [{"objectKey": "k",
           "geometryType": "cuboid_3d", "geometry": {"position": {"x": 9, "y": 1, "z": 0},
           "rotation": {"x": 0, "y": 0, "z": 1}, "dimensions": {"x": 2, "y": 4, "z": 1}}}]})",
       [](const fs::path& path) { ReadSuperviselyLabels(path.parent_path()); }},
      {"OtherLabels", "a.json",
       R"({"objects": [{"name": "Car", "centroid": {"x": 9, "y": 4, "z": -1}, "rotations": {"x": 0, "y": 0, "z": 90},
           "dimensions": {"length": 4, "width": 2, "height": 1}},
          {"name": "Car", "vertices": [0, 0, 0, 0, 1, 0, 1, 1, 0, 1, 0, 0, 0, 0, 1, 0, 1, 1, 1, 1, 1, 1, 0, 1]},
          {"obj_type": "Car", "psr": {"position": {"x": 9, "y": 4, "z": -1}, "scale": {"x": 4, "y": 2, "z": 1},
           "rotation": {"x": 0, "y": 0, "z": 1}}}]})",
       read_labels},
      {"UntransformedLabels", "a.txt",
       "#Car 0 0 0 0 0 0 0 1 2 4 9 4 -1 1\nCar 0 0 0 0 0 0 0 1 2 4 9 4 -1 1\n", read_labels}};
}

std::vector<Format> Objects() {
  const std::string label = "Car 0 1 0.5 10 20 30 40 1.5 1.6 4 1 2 9 0.3 0.9\n";
  const auto read_lidar = [](const fs::path& path) {
    ReadLidarLabels(path, {.views = {{"front"}}});
  };
  const std::string coco = R"({"images": [{"id": 1, "file_name": "a.png", "width": 9, "height": 9}],
      "categories": [{"id": 3, "name": "car"}], "annotations": [
      {"id": 1, "image_id": 1, "category_id": 3, "bbox": [1, 2, 3, 4], "score": 0.5, "iscrowd": 0,
       "segmentation": [[1, 2, 4, 2, 4, 6]]},
      {"id": 2, "image_id": 1, "category_id": 3, "bbox": [5, 2, 3, 4], "iscrowd": 1,
       "segmentation": {"size": [9, 9], "counts": [40, 1, 40]}}]})";
  return {
      {"KittiLabels", "a.txt", label + label, [](const fs::path& path) { ReadKittiLabels(path); }},
      {"Tracking", "a.txt", "0 1 " + label, [](const fs::path& path) { ReadTrackingLabels(path); }},
      {"RgbDetections", "a.txt", "image_2/000001.png 2 0.9 1 2 3 4\n", UseBoxes},
      {"Yolo", "a.txt", "0 0.5 0.5 0.1 0.2 0.9\n2 0.1 0.1 0.3 0.1 0.3 0.4 0.1 0.4\n", UseBoxes},
      {"CocoBoxes", "a.json", coco, UseBoxes},
      {"CocoMasks", "a.json", coco,
       [](const fs::path& path) {
         Reporter silent;
         WritePng(path.parent_path() / "a.png", {1, 1, {0, 0, 0}});
         const auto source = OpenImageSource(path, {}, silent);
         if (!source->Images().empty()) source->Objects(0);
       }},
      {"DataYaml", "a.yaml", "nc: 2\nnames:\n  0: car\n  1: bus\n",
       [](const fs::path& path) { ReadBoxClasses(path); }},
      {"LidarLines", "a.txt", "9 1 -1 4 2 1.5 0.3 Fork lift\n", read_lidar},
      {"LidarJson", "a.json",
       R"({"format_version": 1, "objects": [{"class": "Car", "center": [9, 1, 0], "size": [4, 2, 1],
           "rotation": {"x": 0, "y": 0, "z": 0, "w": 1}, "yaw": 0, "box2d": [1, 2, 3, 4],
           "status": "kept", "instance": 1, "cameras": {"left": [1, 2, 3, 4]}, "track": 3,
           "velocity": [1, 0, 0], "filled": true, "input_tracks": {"left": "7"}}]})",
       read_lidar},
      {"Datumaro", "a.json",
       R"({"categories": {"label": {"labels": [{"name": "Car"}]}}, "items": [{"id": "a/1",
           "annotations": [{"type": "cuboid_3d", "label_id": 0, "position": [9, 1, 0],
           "rotation": [0, 0, 1], "scale": [4, 2, 1], "attributes": {"track_id": 2}}]}]})",
       [](const fs::path& path) { ReadDatumaroLabels(path); }}};
}

std::vector<Format> Others() {
  const std::string tensors =
      R"({"__metadata__": {"a": "b"}, "w": {"dtype": "F32", "shape": [1, 2], "data_offsets": [0, 8]}})";
  return {{"Pairs", "a.csv", "scan,image\nlidar/1.5.pcd,2.png\n",
           [](const fs::path& path) { ReadPairs(path, std::array{"1.5"s}, std::array{"2"s}); }},
          {"TimesInNames", "a.txt", "2024-05-06_10-11-12.5 cam0_1700000000_123456789 1700000000.25",
           [](const fs::path& path) {
             const std::vector<std::string> names{Bytes(path), Bytes(path).substr(0, 21)};
             PairByTime(names, names, 1, path);
           }},
          {"NuscenesTable", "a.json",
           R"([{"token": "a", "size": [1, 2, 3], "K": [[1], [2]], "key": true, "next": null}])",
           [](const fs::path& path) {
             ForEachTableRow(path, [](const TableRow& row) {
               row.Text("token");
               row.Numbers("size", 3);
             });
           }},
          {"Edits", "a.json",
           R"({"version": 1, "stamp": "0a", "edits": [{"track": 4, "sequence": "a", "join": 5,
               "size": [4, 2, 1], "turn": 0.1, "flip": true, "class": "Van"}]})",
           [](const fs::path& path) { ReadTrackEdits(path); }},
          {"Split", "a.txt", "000001\n0002/\nvelodyne\\3.pcd.bin\n",
           [](const fs::path& path) { ChooseScenes({"000001", "0002/4"}, path); }},
          // The header's length is put right, so that the damage reaches past it.
          {"Safetensors", "a.safetensors", tensors, [](const fs::path& path) {
             const std::string header = Bytes(path);
             WriteFile(path,
                       std::string(BytesOf(std::vector{header.size()})) + header + "12345678");
             ReadSafetensors(path);
           }}};
}

class Fuzz : public testing::TestWithParam<Format> {};

TEST_P(Fuzz, DamagedFilesAreReadOrNamed) {
  const Format& format = GetParam();
  const TempFolder folder;
  format.read(folder.Write(format.name, format.seed));
  const double runs = ParseNumber(Environment("FRUSTUM_FUZZ_RUNS")).value_or(400);
  int refused = 0;
  for (std::uint64_t run = 0; static_cast<double>(run) < runs; ++run) {
    Random random({run});
    std::string bytes = format.seed;
    for (std::size_t left = 1 + random.Index(3); left > 0; --left) Mutate(bytes, random);
    const fs::path path = folder.Write(format.name, bytes);
    try {
      format.read(path);
    } catch (const InputError& error) {
      ++refused;
      ASSERT_THAT(error.what(), testing::HasSubstr(folder.Path().string()));
    } catch (const std::exception& error) {
      FAIL() << error.what() << " in run " << run << " for " << testing::PrintToString(bytes);
    }
  }
  EXPECT_GT(refused, 0);
}

std::vector<Format> AllFormats() {
  std::vector<Format> all;
  for (const auto& some : {Clouds(), Calibrations(), OtherToolsCalibrations(), Objects(),
                           OtherToolsObjects(), Others()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
#ifndef FRUSTUM_WITH_PCL
  // Such a build refuses these files whatever they hold.
  std::erase_if(
      all, [](const Format& format) { return format.seed.find("binary_") != std::string::npos; });
#endif
  return all;
}

INSTANTIATE_TEST_SUITE_P(Formats, Fuzz, testing::ValuesIn(AllFormats()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace frustum
