// Memory passing between dense tensors and other libraries' arrays.

#include "Bindings.h"

#include "sparsa/Runtime/Cuda.h"
#include "sparsa/Runtime/Error.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>

#include <algorithm>

namespace sparsa::python {
namespace {

using Array = nb::ndarray<nb::ro>;
using Code = nb::dlpack::dtype_code;

nb::dlpack::dtype dtypeOf(ElementType type) {
  const Code code = type == ElementType::BF16     ? Code::Bfloat
                    : type == ElementType::F8E4M3 ? Code::Float8_E4M3FN
                    : type == ElementType::F8E5M2 ? Code::Float8_E5M2
                    : type == ElementType::I1     ? Code::Bool
                    : isComplex(type)             ? Code::Complex
                    : isFloat(type)               ? Code::Float
                                                  : Code::Int;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * byteSize(type)), 1};
}

/// NumPy exchanges neither bf16 nor 8-bit floats, so they pass as unsigned integers.
nb::dlpack::dtype numpyDtypeOf(ElementType type) {
  if (isFloat8(type))
    return nb::dtype<uint8_t>();
  return type == ElementType::BF16 ? nb::dtype<uint16_t>() : dtypeOf(type);
}

std::optional<ElementType> elementTypeOf(nb::dlpack::dtype dtype) {
  for (auto code = 0U; code < kElementTypeCount; ++code)
    if (const auto type = static_cast<ElementType>(code); dtype == dtypeOf(type))
      return type;
  return std::nullopt;
}

Device deviceOf(const Array &array) {
  switch (array.device_type()) {
  case nb::device::cpu::value:
  case nb::device::cuda_host::value:
    return Device::Cpu;
  case nb::device::cuda::value:
  case nb::device::cuda_managed::value:
    if (const int ours = cuda::device().ordinal; array.device_id() != ours)
      throw Error("the array is on GPU " + std::to_string(array.device_id()) +
                  ", but this process works on GPU " + std::to_string(ours) +
                  "; move it, or use one process for each GPU");
    expectGpuWork();
    return Device::Cuda;
  default:
    throw Error("the array is neither in host memory nor on a CUDA device; move it first");
  }
}

bool isRowMajor(const Array &array) {
  int64_t stride = 1;
  for (size_t dimension = array.ndim(); dimension-- > 0;) {
    if (array.shape(dimension) > 1 && array.stride(dimension) != stride)
      return array.size() == 0;
    stride *= array.shape_ptr()[dimension];
  }
  return true;
}

bool isAligned(const Array &array, Device device, ElementType type) {
  const size_t parts = isComplex(type) && device == Device::Cpu ? 2 : 1;
  return reinterpret_cast<uintptr_t>(array.data()) % (byteSize(type) / parts) == 0;
}

/// Empty if the array's type or layout is not one that a tensor has. With `bitsOf`, the array's own
/// type is only a carrier of the same size.
std::optional<Storage> borrow(nb::handle object, std::optional<ElementType> bitsOf) {
  Array array;
  if (!nb::try_cast(object, array, false))
    return std::nullopt;
  const Device device = deviceOf(array);
  const std::optional<ElementType> type = bitsOf ? bitsOf : elementTypeOf(array.dtype());
  if (bitsOf && byteSize(*bitsOf) != array.itemsize())
    throw Error("the array's elements do not have the size of " + std::string(toString(*bitsOf)));
  if (!type || !isRowMajor(array) || !isAligned(array, device, *type))
    return std::nullopt;
  if (array.data() == nullptr && array.size() != 0)
    throw Error("the array has a shape but no memory; pass one that holds values");
  const Tensor dense = Tensor::dense(*type, std::span(array.shape_ptr(), array.ndim()));
  auto buffer = std::make_shared<Buffer>(device, array.data(), array.nbytes(),
                                         std::make_shared<Array>(array));
  return Storage{Tensor(dense.sharedPattern(), *type, std::move(buffer)), device};
}

/// An array over the values of a dense tensor, which it keeps alive.
template <typename Result>
Result arrayOver(const Tensor &tensor, const void *data, nb::dlpack::dtype dtype, Device device) {
  if (!tensor.format().isDense())
    throw Error("only a dense tensor has an array's layout; convert it first");
  const std::vector<size_t> shape(tensor.shape().begin(), tensor.shape().end());
  const nb::capsule owner(new BufferPtr(tensor.values()),
                          [](void *held) noexcept { delete static_cast<BufferPtr *>(held); });
  const bool isOnGpu = device == Device::Cuda;
  return Result(const_cast<void *>(data), shape.size(), shape.data(), owner, nullptr, dtype,
                isOnGpu ? nb::device::cuda::value : nb::device::cpu::value,
                isOnGpu ? cuda::device().ordinal : 0);
}

const void *lend(const Tensor &tensor, Device device) {
  const RuntimeCall call;
  tensor.values()->lend();
  return tensor.values()->read(device);
}

/// The address of values that nothing else sees: they are copied only if they are shared.
void *giveUp(Tensor &tensor, Device device) {
  const BufferPtr &values = tensor.values();
  if (values.use_count() == 1 && !values->isBorrowed() && values->isValidOn(device))
    return values->update(device);
  const RuntimeCall call;
  tensor.makeValuesUnique(device);
  return const_cast<void *>(values->read(device));
}

auto view(const Storage &storage) {
  const Tensor &tensor = storage.tensor;
  const void *data = nullptr;
  {
    const RuntimeCall call;
    data = tensor.values()->read(Device::Cpu);
  }
  return arrayOver<nb::ndarray<nb::numpy, nb::ro>>(tensor, data, numpyDtypeOf(tensor.elementType()),
                                                   Device::Cpu);
}

/// A writable array of a storage that is about to be dropped.
auto release(Storage &storage) {
  Tensor &tensor = storage.tensor;
  return arrayOver<nb::ndarray<nb::numpy>>(tensor, giveUp(tensor, Device::Cpu),
                                           numpyDtypeOf(tensor.elementType()), Device::Cpu);
}

/// Likewise a DLPack capsule, on the storage's device.
auto releaseCapsule(Storage &storage) {
  Tensor &tensor = storage.tensor;
  return arrayOver<nb::ndarray<>>(tensor, giveUp(tensor, storage.device),
                                  dtypeOf(tensor.elementType()), storage.device);
}

/// Likewise the address, size and GPU of values that the storage keeps alive.
nb::tuple releaseMemory(Storage &storage) {
  expectGpuWork();
  auto address = reinterpret_cast<uintptr_t>(giveUp(storage.tensor, Device::Cuda));
  return nb::make_tuple(address, storage.tensor.values()->bytes(), cuda::device().ordinal);
}

template <typename... Traits>
auto share(const Storage &storage) {
  const Tensor &tensor = storage.tensor;
  return arrayOver<nb::ndarray<Traits...>>(tensor, lend(tensor, storage.device),
                                           dtypeOf(tensor.elementType()), storage.device);
}

/// Lets `stream` read the values, now and until they are freed.
void shareWithStream(const Storage &storage, uintptr_t stream) {
  void *ours = cuda::currentStream();
  void *theirs = reinterpret_cast<void *>(stream); // NOLINT(performance-no-int-to-ptr)
  if (theirs == ours)
    return;
  // The owner of borrowed values may still be writing them.
  cuda::synchronize();
  cuda::setStream(theirs);
  storage.tensor.values()->read(Device::Cuda);
  cuda::setStream(ours);
}

} // namespace

void bindArrays(nb::module_ &module) {
  module.def("borrow", &borrow, nb::arg("array"), nb::arg("bits_of") = nb::none());
  module.def("view", &view);
  module.def("release", &release);
  module.def("release_capsule", &releaseCapsule);
  module.def("release_memory", &releaseMemory);
  module.def("capsule", &share<>);
  module.def("exporter", &share<nb::array_api>);
  module.def("read_only_exporter", &share<nb::array_api, nb::ro>);
  module.def("share_with_stream", &shareWithStream, WithoutGil());
}

} // namespace sparsa::python
