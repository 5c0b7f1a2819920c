#pragma once

#include <filesystem>

#include "check/check.hpp"
#include "engine/model_spec.hpp"
#include "formats/weights/safetensors.hpp"

namespace frustum {

inline ModelProfile ReadProfile(const std::filesystem::path& path) {
  const ModelSpec spec = ParseModelSpec(ReadSafetensors(path).metadata, path);
  return {spec.NamedClasses(),         spec.size_templates,
          spec.input_mean[kIntensity], spec.input_deviation[kIntensity],
          !spec.architecture.center,   !spec.architecture.neighbourhood};
}

}  // namespace frustum
