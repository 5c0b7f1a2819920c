#pragma once

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "core/reporter.hpp"

// The module frustum._core. It is private to the Python package in python/frustum, which checks
// the arguments and gives the results their public form. _core.pyi there lists its types.

namespace frustum::python {

namespace nb = nanobind;

void BindCameras(nb::module_& module);
void BindObjects(nb::module_& module);
void BindSegmenter(nb::module_& module);
void BindDetector(nb::module_& module);
void BindDrives(nb::module_& module);
void BindTracking(nb::module_& module);

/// Passes notes to Python's `logging`, warnings to its `warnings`, and progress to a bar. At
/// progress it also throws the KeyboardInterrupt of a Ctrl-C. It takes the GIL itself.
class PythonReporter : public Reporter {
 public:
  void Note(std::string_view message) override;
  void Warn(std::string_view message) override;
  void Progress(std::string_view task, std::size_t done, std::size_t total,
                std::string_view detail) override;
};

/// Runs `work` while other Python threads run, and returns its result.
template <typename Work>
auto WithoutGil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

/// Text that may hold a file's name, which need not be UTF-8, as os.fsdecode() gives it.
nb::str FileText(std::string_view text);

}  // namespace frustum::python
