// The adapter: the only code that sees LibTorch's headers. It lists the dispatcher's schemas and
// makes boxed calls. The program carries this source, and compiles it for each installation.
#include "adapter.hpp"

// As a release of LibTorch is compiled. Its inline functions would check what it has never set.
#define NDEBUG

#include <ATen/Version.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/Logging.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <new>
#include <string>
#include <vector>

#include <span>
#include "adapter_trace.hpp"
#include "adapter_values.hpp"

namespace atenfuzz::adapter {
namespace {

constexpr std::uint64_t kSeed = 1;

c10::Device device = c10::kCPU;
bool is_device_lost = false;
std::vector<c10::OperatorHandle> overloads;

struct WarningCollector final : c10::WarningHandler {
#if TORCH_SINCE(2, 0)
  void process(const c10::Warning& warning) override { messages.push_back(warning.msg()); }
#else
  void process(const c10::SourceLocation& /*where*/, const std::string& message,
               const bool /*verbatim*/) override {
    messages.push_back(message);
  }
#endif

  std::vector<std::string> messages;
};

WarningCollector warnings;

// ---- Schemas

void find_kernels(const c10::OperatorHandle& overload, Schema& schema) {
  // The dump is the one account of an operator's kernels that every release gives.
  const auto lists = [state = overload.dumpState()](const std::string& key) {
    return state.find('\n' + key) != std::string::npos;
  };
  const c10::DispatchKey backend = c10::computeDispatchKey({}, c10::kStrided, device);
  const std::string own = std::string(toString(backend)) + ':';
  schema.has_kernel = lists(own) || lists("CompositeExplicitAutograd") ||
                      lists("CompositeImplicitAutograd[") || lists("catchall");
#if TORCH_SINCE(2, 1)
  // A fallback takes every operator, and is meant for those that the CPU has.
  schema.has_kernel |=
      c10::Dispatcher::singleton().hasBackendFallbackForDispatchKey(backend) && lists("CPU:");
#endif
  for (const char* form : {"Sparse", "SparseCsr", "Quantized", "NestedTensor"}) {
    schema.has_special_kernel |= lists(form + own);
  }
}

void for_each_schema(void (*visit)(const Schema&, void*), void* context) {
  overloads.clear();
  for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
    const auto overload = c10::Dispatcher::singleton().findSchema(name);
    if (!overload) continue;
    const std::string text = c10::toString(overloads.emplace_back(*overload).schema());
    Schema schema{.text = text.c_str()};
    find_kernels(*overload, schema);
#if TORCH_SINCE(1, 13)
    schema.is_seeded = overload->hasTag(at::Tag::nondeterministic_seeded);
#endif
#if TORCH_SINCE(2, 0)
    schema.is_pointwise = overload->hasTag(at::Tag::pointwise);
#endif
    visit(schema, context);
  }
}

std::int32_t dtype_named(const char* name) {
  for (std::int32_t code = 0; code < static_cast<std::int32_t>(c10::ScalarType::Undefined);
       ++code) {
    if (std::string_view(c10::toString(static_cast<c10::ScalarType>(code))) == name) return code;
  }
  return -1;
}

// ---- Calls

/// Kept from call to call, so that its capacity is.
struct CallState {
  std::vector<c10::IValue> stack;
  std::vector<at::Tensor> arguments;
  Exporter returns;
  Exporter tensors;
  std::vector<at::Tensor> gradients;
  Exporter exported_gradients;
  std::deque<std::string> errors;
  std::vector<const char*> warnings;
  bool is_on_device = false;

  // Of a program, from call to call.
  std::vector<at::Tensor> inputs;
  std::vector<at::Tensor> held;
  std::deque<Exporter> snapshots;

  void clear_call() {
    stack.clear();
    arguments.clear();
    returns.clear();
    tensors.clear();
    gradients.clear();
    exported_gradients.clear();
    warnings.clear();
  }
};

CallState& state = *new CallState;

/// The name of the Python exception that a user would see.
const char* python_type(const std::exception& error) {
  if (dynamic_cast<const c10::IndexError*>(&error) != nullptr) return "IndexError";
  if (dynamic_cast<const c10::ValueError*>(&error) != nullptr) return "ValueError";
  if (dynamic_cast<const c10::TypeError*>(&error) != nullptr) return "TypeError";
  if (dynamic_cast<const c10::NotImplementedError*>(&error) != nullptr) {
    return "NotImplementedError";
  }
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "MemoryError" : "RuntimeError";
}

template <class Action>
bool attempt(Thrown& thrown, Action action) {
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    // `what` would symbolise a backtrace, which takes hundreds of times as long as the call.
    const auto* own = dynamic_cast<const c10::Error*>(&error);
    const char* message = own != nullptr ? own->what_without_backtrace() : error.what();
    thrown = {python_type(error), state.errors.emplace_back(message).c_str()};
  } catch (...) {
    thrown = {"RuntimeError", "an exception of unknown type"};
  }
  return false;
}

/// Raises any error that earlier work on the device has left.
void synchronize() {
  if (device.type() == c10::kMeta) return;
  static const at::Tensor& byte =
      *new at::Tensor(at::empty_strided({1}, {1}, at::device(device).dtype(at::kByte)));
  // A launch that CUDA refused, and that nobody checked, shows only at the next launch.
  if (device.is_cuda()) byte.fill_(1);
  copy_whole(byte.storage(), c10::kCPU);
}

/// Waits for the device. An error that it has takes the place of `thrown`, which is only its
/// consequence: a library says no more than that it failed.
void collect_device_error(Thrown& thrown) {
  Thrown again{};
  if (attempt(thrown, synchronize) || attempt(again, synchronize)) return;
  is_device_lost = true;
  thrown.message = state.errors.emplace_back(c10::str(thrown.message, '\n', kDeviceIsLost)).c_str();
}

/// Adds the returned tensors that require a gradient, each with the gradient to start from.
void collect_roots(const c10::IValue& value, const Call& call, std::vector<at::Tensor>& roots,
                   std::vector<at::Tensor>& weights) {
  if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) collect_roots(item, call, roots, weights);
  }
  if (!value.isTensor()) return;
  const at::Tensor& root = value.toTensor();
  constexpr std::int64_t kMaxElements = 1 << 20;
  if (!root.defined() || !root.requires_grad() || why_opaque(root) != nullptr ||
      root.numel() > kMaxElements) {
    return;
  }
  const at::Tensor flat =
      tensor_over(c10::Storage(c10::Storage::use_byte_size_t(), root.numel() * sizeof(double),
                               &host_allocator, true),
                  caffe2::TypeMeta::Make<double>());
  flat.unsafeGetTensorImpl()->set_sizes_contiguous(root.sizes());
  auto* elements = static_cast<double*>(flat.data_ptr());
  for (std::int64_t i = 0; i < root.numel(); ++i) elements[i] = call.output_weight(i);
  weights.push_back(flat.to(root.options()));
  roots.push_back(root);
}

void differentiate(const Call& call) {
  std::vector<at::Tensor> roots;
  std::vector<at::Tensor> weights;
  for (const Value& root : std::span(call.roots.data, call.roots.size)) {
    if (root.integer < std::ssize(state.held))
      collect_roots(state.held[root.integer], call, roots, weights);
  }
  for (std::size_t i = 0; call.roots.size == 0 && i < state.stack.size(); ++i)
    collect_roots(state.stack[i], call, roots, weights);
  std::vector<at::Tensor> leaves = call.is_in_program ? state.inputs : state.arguments;
  std::erase_if(leaves, [](const at::Tensor& leaf) { return !leaf.requires_grad(); });
  if (roots.empty() || leaves.empty()) return;
  const Tracing tracing(call.tracer, /*is_in_backward=*/true);
  state.gradients = torch::autograd::grad(roots, leaves, weights, /*retain_graph=*/false,
                                          /*create_graph=*/false, /*allow_unused=*/true);
  for (const at::Tensor& gradient : state.gradients) state.exported_gradients.add(gradient);
}

void export_tensors(Thrown& thrown) {
  attempt(thrown, [&] {
    for (const at::Tensor& tensor : state.arguments) state.tensors.add(tensor);
    if (thrown.type != nullptr) return;
    for (const c10::IValue& value : state.stack) state.returns.add(value);
  });
}

void hold_results(const c10::IValue& value) {
  if (!value.isList())
    return state.held.push_back(value.isTensor() ? value.toTensor() : at::Tensor());
  for (const c10::IValue& item : value.toListRef()) hold_results(item);
}

/// Gives the device that the call is for.
c10::Device prepare(const Call& call) {
  state.clear_call();
  Exporter::reads_special = call.reads_special;
  state.is_on_device = !call.on_cpu && !device.is_cpu();
  if (state.is_on_device) DeviceMemory::get().set_fill(call.fill);
  return state.is_on_device ? device : c10::Device(c10::kCPU);
}

bool hold(const Call& call, Result& result) {
  const c10::Device chosen = prepare(call);
  return attempt(result.error, [&] {
    Importer importer(call.arguments, chosen, device, state.held, state.held);
    for (std::size_t i = 0; i < call.arguments.size; ++i) importer.next(nullptr);
    // A write may yet make others require a gradient, but they are no leaves.
    std::ranges::copy_if(state.held, std::back_inserter(state.inputs),
                         [](const at::Tensor& it) { return it.requires_grad(); });
  });
}

Values read_held() {
  Exporter& snapshot = state.snapshots.emplace_back();
  Thrown ignored{};
  const bool is_whole = !is_device_lost && attempt(ignored, [&] {
    for (const at::Tensor& tensor : state.held) snapshot.add(tensor);
  });
  return is_whole ? snapshot.values() : Values{};
}

bool call(const Call& call, Result& result) {
  const c10::OperatorHandle& overload = overloads[call.overload];
  warnings.messages.clear();  // loading a library may have left some
  const c10::Device chosen = prepare(call);
  const bool built = attempt(result.error, [&] {
    Importer importer(call.arguments, chosen, device, state.arguments, state.held);
    for (const c10::Argument& argument : overload.schema().arguments()) {
      state.stack.push_back(importer.next(argument.type()));
    }
    if (!call.reseed) return;
    seeded(default_generator(c10::kCPU), kSeed);
    if (!chosen.is_cpu()) seeded(default_generator(chosen), kSeed);
  });
  if (!built) return false;

  attempt(result.error, [&] {
    const Tracing tracing(call.tracer, /*is_in_backward=*/false);
    overload.callBoxed(&state.stack);
  });
  if (state.is_on_device) collect_device_error(result.error);
  if (call.is_in_program && result.error.type == nullptr)
    std::ranges::for_each(state.stack, hold_results);
  // A backward pass may leave the device unusable, so its tensors are read before that.
  if (state.is_on_device && !is_device_lost) export_tensors(result.error);
  if (result.error.type == nullptr && call.output_weight != nullptr) {
    attempt(result.backward_error, [&] { differentiate(call); });
    if (state.is_on_device) collect_device_error(result.backward_error);
  }
  if (!state.is_on_device) export_tensors(result.error);
  for (const std::string& message : warnings.messages) state.warnings.push_back(message.c_str());
  result.returns = state.returns.values();
  result.tensors = state.tensors.values();
  result.gradients = state.exported_gradients.values();
  result.warnings = state.warnings.data();
  result.warning_count = state.warnings.size();
  return true;
}

bool finish() {
  state.clear_call();
  state.inputs.clear();
  state.held.clear();
  state.snapshots.clear();
  storage_numbers.clear();
  bool is_damaged = false;
  if (Thrown ignored{}; state.is_on_device && !is_device_lost) {
    attempt(ignored, [&] { is_damaged = DeviceMemory::get().take_canary_damage(); });
  }
  state.errors.clear();
  return is_damaged;
}

// ---- Setting up

/// The bounds assume float32's own precision, and 16-bit sums that are kept in float32.
void use_full_precision() {
  at::Context& context = at::globalContext();
  context.setAllowTF32CuDNN(false);
  context.setAllowTF32CuBLAS(false);
#if TORCH_SINCE(1, 11)
  context.setAllowFP16ReductionCuBLAS(false);
#endif
#if TORCH_SINCE(2, 0)
  context.setAllowBF16ReductionCuBLAS(false);
#endif
}

const char* use_device(const char* name) {
  Thrown error{};
  attempt(error, [&] {
    device = c10::Device(name);
    c10::computeDispatchKey({}, c10::kStrided, device);  // not every type of device has one
    if (!device.is_cpu()) use_full_precision();
  });
  return error.message;
}

const char* start_device() {
  Thrown error{};
  attempt(error, synchronize);
  return error.message;
}

const char* guard_device_memory(std::size_t cap) {
  Thrown error{};
  attempt(error, [&] { DeviceMemory::get().guard(device, cap); });
  return error.message;
}

const char* configuration() {
  static std::string text;
  Thrown ignored{};
  attempt(ignored, [] { text = at::show_config(); });
  return text.c_str();
}

void install_hooks() {
  c10::SetCPUAllocator(&host_allocator, UINT8_MAX);
  // Otherwise every exception builds a backtrace, at 2 ms each.
  c10::SetStackTraceFetcher(std::function<std::string()>([] {
    Tracing::note_throw();
    return std::string();
  }));
#if TORCH_SINCE(2, 0)
  namespace warning_settings = c10::WarningUtils;
#else
  namespace warning_settings = c10::Warning;
#endif
  warning_settings::set_warning_handler(&warnings);
  warning_settings::set_warnAlways(true);  // so that an outcome does not depend on earlier calls
}

}  // namespace

extern "C" __attribute__((visibility("default"))) const char* atenfuzz_open_adapter(
    const Host& given, Adapter& adapter) {
  Thrown error{};
  attempt(error, [&] {
    host = given;
    install_hooks();
  });
  adapter = {.release = {TORCH_VERSION_MAJOR, TORCH_VERSION_MINOR, TORCH_VERSION_PATCH},
             .configuration = configuration,
             .dtype_named = dtype_named,
             .use_device = use_device,
             .start_device = start_device,
             .guard_device_memory = guard_device_memory,
             .for_each_schema = for_each_schema,
             .call = call,
             .hold = hold,
             .held_count = [] { return state.held.size(); },
             .read_held = read_held,
             .finish = finish};
  return error.message;
}

}  // namespace atenfuzz::adapter

/// This takes the place of the standard library's for LibTorch, which is loaded after the adapter.
/// A kernel that reads past the end of an `int[]` argument then finds the same bytes every time, so
/// what it does no longer depends on the worker's earlier calls.
// NOLINTNEXTLINE(misc-new-delete-overloads): the standard `delete` calls `free`
__attribute__((visibility("default"))) void* operator new(std::size_t size) {
  constexpr std::size_t kLongestList = 16 * sizeof(std::int64_t);
  constexpr std::size_t kPadding = 8 * sizeof(std::int64_t);
  constexpr int kFill = 0x4b;
  const std::size_t padding = size <= kLongestList ? kPadding : 0;
  auto* block = static_cast<char*>(std::malloc(size + padding));
  if (block == nullptr) throw std::bad_alloc();
  std::memset(block + size, kFill, padding);
  return block;
}
