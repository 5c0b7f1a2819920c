#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "frustum/frame.hpp"
#include "python/bindings.hpp"

// Between NumPy's arrays and frustum's own types.

namespace frustum::python {

/// A point in each row: float32 or float64, with three or four columns and any strides.
using PointArray = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;
using PixelArray =
    nb::ndarray<const std::uint8_t, nb::shape<-1, -1, 3>, nb::c_contig, nb::device::cpu>;
template <typename Value>
using NumpyArray = nb::ndarray<nb::numpy, Value>;

/// Neither needs the GIL.
Scan ToCloud(const PointArray& points);
Image ToImage(const PixelArray& pixels);

/// The rows of a PointArray for this cloud, one after another.
std::vector<float> RowsOf(const Scan& cloud);

/// An array that takes over the vector's memory. It needs the GIL.
template <typename Value>
NumpyArray<Value> ToNumpy(std::vector<Value> values, std::initializer_list<std::size_t> shape) {
  values.reserve(1);  // NumPy would take a null pointer as a request to allocate.
  auto kept = std::make_unique<std::vector<Value>>(std::move(values));
  const nb::capsule owner(
      kept.get(), [](void* held) noexcept { delete static_cast<std::vector<Value>*>(held); });
  return NumpyArray<Value>(kept.release()->data(), shape, owner);
}

}  // namespace frustum::python
