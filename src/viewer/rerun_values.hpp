#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <rerun/components/color.hpp>
#include <rerun/components/radius.hpp>
#include <rerun/datatypes/vec2d.hpp>
#include <rerun/datatypes/vec3d.hpp>
#include <rerun/recording_stream.hpp>

#include "core/colors.hpp"
#include "frustum/boxes.hpp"
#include "frustum/error.hpp"
#include "frustum/object.hpp"
#include "io/json.hpp"

// Our values as Rerun's, and the style that the views share.

namespace frustum::viewer {

using Color = rerun::components::Color;

inline void Require(const rerun::Error& outcome) {
  if (outcome.is_err()) throw Error("cannot write the recording: " + outcome.description);
}

/// An entity's path is always a literal. Names from a user's files appear only as PlainText().
template <typename Archetype>
void Log(const rerun::RecordingStream& stream, const char* entity, const Archetype& archetype) {
  Require(stream.try_log(entity, archetype));
}

/// Valid UTF-8, which Arrow demands, with no control characters.
inline std::string PlainText(std::string_view text) {
  auto plain = nlohmann::json::parse(FormatJson(std::string(text))).get<std::string>();
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' || c == 127; }, '?');
  return plain;
}

inline std::string Caption(const Detection& detection) {
  return fmt::format("{} {:.2f}", PlainText(detection.class_name), detection.score);
}

inline rerun::datatypes::Vec2D ToRerun(const Eigen::Vector2d& value) {
  return {static_cast<float>(value.x()), static_cast<float>(value.y())};
}

inline rerun::datatypes::Vec3D ToRerun(const Eigen::Vector3d& value) {
  return {static_cast<float>(value.x()), static_cast<float>(value.y()),
          static_cast<float>(value.z())};
}

/// A radius on the screen, at any zoom.
inline rerun::components::Radius ScreenRadius(float points) {
  return rerun::components::Radius::ui_points(points);
}

/// Colours as 0xRRGGBBAA. Only instances have a hue.
inline constexpr std::uint32_t kTruthColor = 0xFFFFFFFF;
inline constexpr std::uint32_t kAsideColor = 0xA0A0A0FF;

inline Color ColorOf(const FrameObjects& found, std::size_t index) {
  const auto [red, green, blue] = ObjectColor(found, index);
  return {red, green, blue};
}

inline std::string Caption(const FrameObject& object) {
  if (object.track && object.status == ObjectStatus::kKept) {
    return fmt::format("{} #{}{}", PlainText(object.class_name), *object.track,
                       object.is_filled ? " (filled)" : "");
  }
  return Caption(Detection{.class_name = object.class_name, .score = object.score});
}

}  // namespace frustum::viewer
