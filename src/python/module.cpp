#include <filesystem>

#include "core/version.hpp"
#include "frustum/error.hpp"
#include "python/bindings.hpp"

namespace frustum::python {
namespace {

nb::object FromErrors(const char* name) {
  return nb::module_::import_("frustum.errors").attr(name);
}

void Raise(const char* type, const std::exception& error) {
  PyErr_SetObject(FromErrors(type).ptr(), FileText(error.what()).ptr());
}

void TranslateError(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    Raise("InputError", error);
  } catch (const std::filesystem::filesystem_error& error) {
    Raise("InputError", error);
  } catch (const OptionError& error) {
    Raise("OptionError", error);
  } catch (const Error& error) {
    Raise("Error", error);
  }
}

}  // namespace

nb::str FileText(std::string_view text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

void PythonReporter::Note(std::string_view message) {
  const nb::gil_scoped_acquire held;
  FromErrors("note")(FileText(message));
}

void PythonReporter::Warn(std::string_view message) {
  const nb::gil_scoped_acquire held;
  FromErrors("warn")(FileText(message));
}

void PythonReporter::Progress(std::string_view task, std::size_t done, std::size_t total,
                              std::string_view /*detail*/) {
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  nb::module_::import_("frustum._progress").attr("show")(FileText(task), done, total);
}

}  // namespace frustum::python

NB_MODULE(_core, module) {
  namespace python = frustum::python;
  nanobind::register_exception_translator(python::TranslateError);
  // Daemon threads and notebooks may hold objects when the interpreter exits.
  nanobind::set_leak_warnings(false);
  module.attr("version") = std::string(frustum::kVersion);
  python::BindCameras(module);
  python::BindObjects(module);
  python::BindSegmenter(module);
  python::BindDetector(module);
  python::BindDrives(module);
  python::BindTracking(module);
}
