#include <tbb/task_arena.h>

#include "propose/image_models.hpp"
#include "propose/model_detector.hpp"
#include "python/arrays.hpp"
#include "python/objects.hpp"

namespace frustum::python {
namespace {

class LoadedDetector {
 public:
  LoadedDetector(const std::optional<std::filesystem::path>& name, const std::string& precision,
                 int threads)
      : arena_(threads > 0 ? threads : tbb::task_arena::automatic) {
    PythonReporter reporter;
    const DeviceOptions device{.precision = precision,
                               .threads = threads > 0 ? std::optional(threads) : std::nullopt};
    model_ = OpenDetectorModel(name.value_or(kDefaultDetector), {}, device, reporter).model;
  }

  ListedBoxes Detect(const Calibration& calibration, const PixelArray& pixels) {
    return WithoutGil([&] {
      const View view{"", ToImage(pixels), calibration};
      const std::array views{&view};
      return ListBoxes(arena_.execute([&] { return DetectInViews(*model_, views)[0]; }));
    });
  }

 private:
  std::shared_ptr<const ImageModel> model_;
  tbb::task_arena arena_;
};

}  // namespace

void BindDetector(nb::module_& module) {
  nb::class_<LoadedDetector>(module, "Detector")
      .def(nb::init<const std::optional<std::filesystem::path>&, const std::string&, int>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::call_guard<nb::gil_scoped_release>())
      .def("detect", &LoadedDetector::Detect);
}

}  // namespace frustum::python
