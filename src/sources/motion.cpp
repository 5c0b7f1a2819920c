#include "sources/motion.hpp"

#include <array>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/json.hpp"

namespace frustum {
namespace {

constexpr int kMotionVersion = 1;

template <typename Matrix>
std::vector<double> ByRows(const Matrix& matrix) {
  const auto values = matrix.template reshaped<Eigen::RowMajor>();
  return {values.begin(), values.end()};
}

template <int kRows, int kColumns>
Eigen::Matrix<double, kRows, kColumns> FromRows(const nlohmann::json& values) {
  const auto numbers = values.get<std::array<double, std::size_t{kRows} * kColumns>>();
  return Eigen::Matrix<double, kColumns, kRows>(numbers.data()).transpose();
}

SequenceMotion ParseSequenceMotion(const nlohmann::json& stored) {
  SequenceMotion motion{stored.at("made_from"), stored.at("comes_deskewed"), stored.at("note"),
                        stored.at("warning")};
  for (const nlohmann::json& entry : stored.at("frames")) {
    FrameMotion& frame = motion.frames[entry.at("scene")];
    if (entry.contains("world_from_lidar"))
      frame.world_from_lidar = Transform(FromRows<3, 4>(entry["world_from_lidar"]));
    if (entry.contains("angular"))
      frame.velocity = {FromRows<3, 1>(entry["angular"]), FromRows<3, 1>(entry.at("linear"))};
  }
  return motion;
}

}  // namespace

std::string FormatMotion(const Motion& motion) {
  OrderedJson sequences = OrderedJson::array();
  for (const auto& [name, sequence] : motion.sequences) {
    OrderedJson frames = OrderedJson::array();
    for (const auto& [id, frame] : sequence.frames) {
      OrderedJson& entry = frames.emplace_back(OrderedJson{{"scene", id}});
      if (frame.world_from_lidar)
        entry["world_from_lidar"] = ByRows(frame.world_from_lidar->matrix());
      if (!frame.velocity) continue;
      entry["angular"] = ByRows(frame.velocity->angular);
      entry["linear"] = ByRows(frame.velocity->linear);
    }
    sequences.push_back({{"name", name},
                         {"made_from", sequence.made_from},
                         {"comes_deskewed", sequence.comes_deskewed},
                         {"note", sequence.note},
                         {"warning", sequence.warning},
                         {"frames", std::move(frames)}});
  }
  return FormatJson({{"format_version", kMotionVersion},
                     {"trusts_poses", motion.trusts_poses},
                     {"sequences", std::move(sequences)}}) +
         '\n';
}

Motion ParseMotion(std::string_view text, const std::filesystem::path& origin) {
  const nlohmann::json stored = ParseJson(text, origin);
  try {
    if (stored.at("format_version") != kMotionVersion)
      throw InputError(origin, "was written by a newer version of frustum");
    Motion motion{stored.at("trusts_poses")};
    for (const nlohmann::json& sequence : stored.at("sequences"))
      motion.sequences[sequence.at("name")] = ParseSequenceMotion(sequence);
    return motion;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(
        origin, fmt::format("is damaged, and frustum infer writes it again: {}", error.what()));
  }
}

}  // namespace frustum
