// A stand-in for a GPU, named "second". It computes with the CPU's kernels, in host memory.
// second:0 and second:1 are like CUDA's. second:2 is like Apple's: it has no Float64, and only the
// kernels that the file in SECOND_DEVICE_KERNELS names. Each refuses operands from another device.
#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/set_native.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_as_complex_native.h>
#include <ATen/ops/view_as_real_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include <array>
#include <atomic>
#include <fstream>
#include <iterator>
#include <set>

namespace {

constexpr auto kKind = c10::DeviceType::PrivateUse1;
constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);
constexpr c10::DeviceIndex kDevices = 3, kLikeApples = 2;

struct Card {
  std::atomic<int64_t> limit{uint64_t{1} << 34U}, in_use{0}, peak{0}, waits{0};
};

std::array<Card, kDevices> cards;
std::atomic<int64_t> host_copies{0}, float64_elements{0};
thread_local c10::DeviceIndex current_index = 0;
// What a kernel copies to borrow the CPU's is no copy that a GPU would make.
thread_local int open_kernels = 0;

struct InKernel {
  InKernel() { ++open_kernels; }
  InKernel(const InKernel&) = delete;
  InKernel& operator=(const InKernel&) = delete;
  ~InKernel() { --open_kernels; }
};

struct Block {
  Block(Card& card, size_t size) : card(card), bytes(size) {
    const int64_t now = card.in_use += static_cast<int64_t>(size);
    if (now > card.peak) card.peak = now;
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { card.in_use -= static_cast<int64_t>(bytes.size()); }

  Card& card;
  std::vector<char> bytes;
};

struct Memory final : c10::DeviceAllocator {
  Memory() noexcept = default;
  c10::DataPtr allocate(size_t size) override {
    Card& card = cards.at(current_index);
    TORCH_CHECK_WITH(OutOfMemoryError, card.in_use + static_cast<int64_t>(size) <= card.limit,
                     "the second device is out of memory");
    auto* block = new Block(card, size);
    const auto release = [](void* held) { delete static_cast<Block*>(held); };
    return {block->bytes.data(), block, release, c10::Device(kKind, current_index)};
  }
  void copy_data(void* to, const void* from, size_t size) const override {
    default_copy_data(to, from, size);
  }
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex index) override {
    c10::CachingDeviceAllocator::DeviceStats counts;
    counts.allocated_bytes[0].current = counts.reserved_bytes[0].current = cards.at(index).in_use;
    return counts;
  }
  std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex index) override {
    return {cards.at(index).limit - cards.at(index).in_use, cards.at(index).limit};
  }
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t) override {}
  void recordStream(const c10::DataPtr&, c10::Stream) override {}
  void resetAccumulatedStats(c10::DeviceIndex) override {}
  void resetPeakStats(c10::DeviceIndex) override {}
} memory;

struct Hooks final : at::PrivateUse1HooksInterface {
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
};

// Every kernel has finished when it returns, so that events have nothing to do.
struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return kKind; }
  c10::DeviceIndex deviceCount() const noexcept override { return kDevices; }
  c10::Device getDevice() const override { return {kKind, current_index}; }
  void uncheckedSetDevice(c10::Device device) const noexcept override {
    current_index = device.index();
  }
  void setDevice(c10::Device device) const override {
    TORCH_CHECK(device.index() < kDevices, "there is no ", device);
    uncheckedSetDevice(device);
  }
  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device before = getDevice();
    setDevice(device);
    return before;
  }
  c10::Stream getStream(c10::Device device) const override {
    return c10::Stream(c10::Stream::DEFAULT, device.has_index() ? device : getDevice());
  }
  c10::Stream getDefaultStream(c10::Device device) const override { return getStream(device); }
  c10::Stream exchangeStream(c10::Stream stream) const override { return stream; }
  void synchronizeStream(const c10::Stream& stream) const override {
    ++cards.at(stream.device_index()).waits;
  }
  void record(void**, const c10::Stream&, c10::DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const c10::Stream&) const override {}
};

using Dtype = std::optional<c10::ScalarType>;
using Layout = std::optional<c10::Layout>;
using Device = std::optional<c10::Device>;

c10::ScalarType allowed(Dtype wanted, c10::IntArrayRef sizes) {
  const auto type = c10::dtype_or_default(wanted);
  if (type != at::kDouble && type != at::kComplexDouble) return type;
  TORCH_CHECK(current_index != kLikeApples, "this device has no Float64");
  float64_elements += c10::multiply_integers(sizes);
  return type;
}

at::Tensor empty(c10::IntArrayRef sizes, Dtype type, Layout, Device device, std::optional<bool>,
                 std::optional<at::MemoryFormat> format) {
  const c10::DeviceGuard there(device.value_or(kKind));
  return at::detail::empty_generic(sizes, &memory, kKeys, allowed(type, sizes), format);
}

at::Tensor empty_strided(c10::IntArrayRef sizes, c10::IntArrayRef strides, Dtype type, Layout,
                         Device device, std::optional<bool>) {
  const c10::DeviceGuard there(device.value_or(kKind));
  return at::detail::empty_strided_generic(sizes, strides, &memory, kKeys, allowed(type, sizes));
}

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the dispatcher asks for this signature
const at::Tensor& resize(const at::Tensor& tensor, c10::IntArrayRef sizes,
                         std::optional<at::MemoryFormat>) {
  if (tensor.sizes() == sizes) return tensor;
  const c10::DeviceGuard there(tensor.device());
  const size_t needed =
      (c10::multiply_integers(sizes) + tensor.storage_offset()) * tensor.itemsize();
  if (needed > tensor.storage().nbytes()) {
    c10::DataPtr larger = memory.allocate(needed);
    memory.copy_data(larger.get(), tensor.storage().data(), tensor.storage().nbytes());
    tensor.storage().set_data_ptr_noswap(std::move(larger));
    tensor.storage().unsafeGetStorageImpl()->set_nbytes(needed);
  }
  tensor.unsafeGetTensorImpl()->set_sizes_contiguous(sizes);
  return tensor;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

at::Tensor on_host(const at::Tensor& tensor) {
  if (tensor.is_cpu()) return tensor;
  auto alias = at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(),
                             at::TensorOptions(tensor.scalar_type()));
  alias._set_conj(tensor.is_conj());
  alias._set_neg(tensor.is_neg());
  return alias;
}

at::Tensor copy_from(const at::Tensor& from, const at::Tensor& to, bool) {
  if (to.is_cpu() && open_kernels == 0) ++host_copies;
  on_host(to).copy_(on_host(from));
  return to;
}

c10::Scalar item(const at::Tensor& tensor) {
  if (open_kernels == 0) ++host_copies;
  return on_host(tensor).item();
}

bool apple_has(const c10::OperatorName& name) {
  static const auto kKernels = [] {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment meanwhile
    std::ifstream file(std::getenv("SECOND_DEVICE_KERNELS"));
    return std::set<std::string>(std::istream_iterator<std::string>(file), {});
  }();
  return kKernels.count(c10::toString(name)) != 0;
}

// A number may stay on the CPU as a tensor with no dimensions, and so may the indexes of `index`.
Device device_of(const c10::OperatorHandle& op, const torch::jit::Stack& stack) {
  std::vector<at::Tensor> tensors;
  Device found;
  for (const auto& argument : torch::jit::last(stack, op.schema().arguments().size())) {
    if (argument.isDevice()) found = Guard().getStream(argument.toDevice()).device();
    if (argument.isTensor()) tensors.push_back(argument.toTensor());
    if (!argument.isTensorList()) continue;
    for (const auto& each : argument.toTensorVector()) tensors.push_back(each);
  }
  for (const at::Tensor& each : tensors) {
    if (!each.defined() || (each.is_cpu() && each.dim() == 0)) continue;
    TORCH_CHECK(!each.is_cpu() && found.value_or(each.device()) == each.device(),
                op.schema().name(), " expected all tensors to be on the same device");
    found = each.device();
  }
  return found;
}

void borrow_kernel(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::Device device = device_of(op, *stack).value_or(Guard().getDevice());
  TORCH_CHECK(device.index() != kLikeApples || apple_has(op.operator_name()),
              "this device has no kernel for ", op.operator_name());
  const c10::DeviceGuard there(device);
  const InKernel open;
  // Batch normalization writes to these, though its schema does not say so.
  const auto& declared = op.schema().arguments();
  for (size_t i = 0; i < declared.size(); ++i) {
    c10::IValue& argument = torch::jit::peek(*stack, i, declared.size());
    if (!declared[i].name().starts_with("running_") || declared[i].alias_info() != nullptr ||
        !argument.isTensor())
      continue;
    if (argument.toTensor().defined()) argument = on_host(argument.toTensor());
  }
  at::native::cpu_fallback(op, stack);
  // It puts a result beside the first operand, which may be such a number.
  for (size_t i = stack->size() - op.schema().returns().size(); i < stack->size(); ++i) {
    c10::IValue& result = (*stack)[i];
    if (result.isTensor() && result.toTensor().defined()) result = result.toTensor().to(device);
  }
}

at::Tensor convolve(const at::Tensor& input, const at::Tensor& weight,
                    const std::optional<at::Tensor>& bias, c10::IntArrayRef stride,
                    c10::IntArrayRef padding, c10::IntArrayRef dilation, bool transposed,
                    c10::IntArrayRef output_padding, int64_t groups) {
  TORCH_CHECK(input.device() == weight.device(), "expected all tensors to be on the same device");
  const auto shift = bias && bias->defined() ? on_host(*bias) : at::Tensor();
  return at::convolution(on_host(input), on_host(weight), shift, stride, padding, dilation,
                         transposed, output_padding, groups)
      .to(input.device());
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> convolve_backward(
    const at::Tensor& gradient, const at::Tensor& input, const at::Tensor& weight,
    c10::IntArrayRef stride, c10::IntArrayRef padding, c10::IntArrayRef dilation, bool transposed,
    c10::IntArrayRef output_padding, int64_t groups, std::array<bool, 3> wanted) {
  const auto [of_input, of_weight, of_bias] = at::convolution_backward(
      on_host(gradient), on_host(input), on_host(weight), gradient.size(1), stride, padding,
      dilation, transposed, output_padding, groups, wanted);
  const auto back = [&](const at::Tensor& each) {
    return each.defined() ? each.to(input.device()) : each;
  };
  return {back(of_input), back(of_weight), back(of_bias)};
}

// libtorch gives a GPU's recurrent cells to one fused kernel, which the CPU lacks.
at::Tensor biased(const at::Tensor& gates, const std::optional<at::Tensor>& bias) {
  return bias && bias->defined() ? gates.add(*bias) : gates;
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> lstm_cell(
    const at::Tensor& input, const at::Tensor& hidden, const at::Tensor& cell,
    const std::optional<at::Tensor>& input_bias, const std::optional<at::Tensor>& hidden_bias) {
  const auto gates = biased(input, input_bias).add(biased(hidden, hidden_bias)).chunk(4, 1);
  const auto next = gates[1].sigmoid().mul(cell).add(gates[0].sigmoid().mul(gates[2].tanh()));
  return {gates[3].sigmoid().mul(next.tanh()), next, {}};
}

std::tuple<at::Tensor, at::Tensor> gru_cell(const at::Tensor& input, const at::Tensor& hidden,
                                            const at::Tensor& state,
                                            const std::optional<at::Tensor>& input_bias,
                                            const std::optional<at::Tensor>& hidden_bias) {
  const auto x = biased(input, input_bias).chunk(3, 1), h = biased(hidden, hidden_bias).chunk(3, 1);
  const auto fresh = x[2].add(x[0].add(h[0]).sigmoid().mul(h[2])).tanh();
  return {state.sub(fresh).mul(x[1].add(h[1]).sigmoid()).add(fresh), {}};
}

}  // namespace

C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

TORCH_LIBRARY(second, m) {
  c10::register_privateuse1_backend("second");
  c10::SetAllocator(kKind, &memory);
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  m.def("host_copies", [] { return host_copies.load(); });
  m.def("float64_elements", [] { return float64_elements.load(); });
  m.def("waits", [](int64_t index) { return cards.at(index).waits.load(); });
  m.def("in_use", [](int64_t index) { return cards.at(index).in_use.load(); });
  m.def("take_peak", [](int64_t index) { return cards.at(index).peak.exchange(0); });
  m.def("limit",
        [](int64_t index, int64_t bytes) { return cards.at(index).limit.exchange(bytes); });
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, m) {
  m.impl("empty.memory_format", empty);
  m.impl("empty_strided", empty_strided);
  m.impl("resize_", resize);
  m.impl("_copy_from", copy_from);
  m.impl("_copy_from_and_resize", [](const at::Tensor& from, const at::Tensor& to) {
    return copy_from(from, resize(to, from.sizes(), {}), false);
  });
  m.impl("_local_scalar_dense", item);
  m.impl("_has_compatible_shallow_copy_type",
         [](const at::Tensor&, const at::Tensor&) { return true; });
  m.impl("convolution_overrideable", convolve);
  m.impl("convolution_backward_overrideable", convolve_backward);
  m.impl("as_strided", at::native::as_strided_tensorimpl);
  m.impl("set_.source_Storage",
         static_cast<at::Tensor& (*)(at::Tensor&, at::Storage)>(at::native::set_));
  m.impl("set_.source_Storage_storage_offset", at::native::set_storage_cpu_);
  m.impl("set_.source_Tensor", at::native::set_tensor_);
  m.impl("view", at::native::view);
  m.impl("_reshape_alias", at::native::_reshape_alias);
  m.impl("unfold", at::native::unfold);
  m.impl("view_as_real", at::native::view_as_real);
  m.impl("view_as_complex", at::native::view_as_complex);
}

TORCH_LIBRARY_IMPL(aten, AutogradPrivateUse1, m) {
  m.impl("_thnn_fused_lstm_cell", lstm_cell);
  m.impl("_thnn_fused_gru_cell", gru_cell);
}

// To carry out a pending conjugation or negation, libtorch copies.
TORCH_LIBRARY_IMPL(aten, Conjugate, m) {
  m.impl("_copy_from", torch::CppFunction::makeFallthrough());
}
TORCH_LIBRARY_IMPL(aten, Negative, m) {
  m.impl("_copy_from", torch::CppFunction::makeFallthrough());
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, m) {
  m.fallback(torch::CppFunction::makeFromBoxedFunction<&borrow_kernel>());
}

TORCH_LIBRARY_IMPL(_, AutocastPrivateUse1, m) { m.fallback(torch::CppFunction::makeFallthrough()); }
