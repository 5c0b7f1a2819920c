#include "train/models/pointnet/reclass.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "engine/box_math.hpp"
#include "frustum/error.hpp"
#include "geometry/heading_code.hpp"

namespace frustum {
namespace {

int NearestClass(const ModelSpec& from, const std::array<double, 3>& size) {
  const auto distance = [&](const std::array<double, 3>& other) {
    return std::hypot(std::log(other[0] / size[0]), std::log(other[1] / size[1]),
                      std::log(other[2] / size[2]));
  };
  return static_cast<int>(std::ranges::min_element(from.size_templates, {}, distance) -
                          from.size_templates.begin());
}

// Where a tensor has `width` entries for each class: along `axis`, from `first` on.
struct ClassSpan {
  std::string tensor;
  std::size_t axis = 0;
  std::int64_t first = 0;
  std::int64_t width = 1;
};

// In the order in which they can be changed: of one tensor, the later span first.
std::vector<ClassSpan> FindSpans(const ModelSpec& spec) {
  const Architecture& net = spec.architecture;
  std::vector<ClassSpan> spans{{"tnet.fc1.weight", 1, net.tnet_points.back()},
                               {"box_net.fc1.weight", 1, net.box_points.back()}};
  if (net.class_input) {
    spans.push_back({fmt::format("conv{}.weight", net.local.size() + net.global.size() + 1), 1,
                     net.global.back()});
  }
  if (net.refine_passes > 0) spans.push_back({"refiner.fc1.weight", 1, net.refine_points.back()});
  constexpr std::int64_t kSizeLogits = 3 + 2 * kHeadingBins;
  for (const char* part : {"weight", "bias"}) {
    const std::string name = fmt::format("box_net.fc{}.{}", net.box_dense.size() + 1, part);
    spans.push_back({name, 0, kSizeLogits + std::ssize(spec.classes), 3});
    spans.push_back({name, 0, kSizeLogits});
    if (!net.verifies) continue;
    spans.push_back({fmt::format("refiner.fc{}.{}", net.refine_dense.size() + 1, part), 0,
                     kRefinerOutputs + 1});
  }
  return spans;
}

void Rearrange(StoredTensor& tensor, const ClassSpan& span, std::int64_t classes,
               std::span<const int> sources) {
  const std::int64_t rows = span.axis == 0 ? 1 : tensor.shape[0];
  const std::size_t row_bytes = tensor.bytes.size() / rows;
  const std::size_t step = row_bytes / tensor.shape[span.axis];
  std::string bytes;
  for (std::int64_t k = 0; k < rows; ++k) {
    const std::string_view row = std::string_view(tensor.bytes).substr(k * row_bytes, row_bytes);
    bytes += row.substr(0, span.first * step);
    for (const int source : sources) {
      bytes += row.substr((span.first + source * span.width) * step, span.width * step);
    }
    bytes += row.substr((span.first + classes * span.width) * step);
  }
  tensor.bytes = std::move(bytes);
  tensor.shape[span.axis] += (std::ssize(sources) - classes) * span.width;
}

}  // namespace

void Reclass(TensorFile& file, const ModelSpec& from, const ModelSpec& to,
             const std::filesystem::path& origin) {
  std::vector<int> sources(to.classes.size());
  for (std::size_t k = 0; k < sources.size(); ++k) {
    sources[k] =
        FindClass(from.classes, to.classes[k]).value_or(NearestClass(from, to.size_templates[k]));
  }
  const std::int64_t classes = std::ssize(from.classes);
  for (const ClassSpan& span : FindSpans(from)) {
    StoredTensor& tensor = file.tensors[span.tensor];
    if (tensor.bytes.empty() || tensor.shape.size() <= span.axis ||
        tensor.shape[span.axis] < span.first + classes * span.width) {
      throw InputError(origin, fmt::format("tensor '{}' is missing or too small", span.tensor));
    }
    Rearrange(tensor, span, classes, sources);
  }
}

}  // namespace frustum
