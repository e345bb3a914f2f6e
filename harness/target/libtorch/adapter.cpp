// The adapter: the only code that sees LibTorch's headers. It lists the dispatcher's schemas and
// makes boxed calls. The program carries this source, and compiles it for each installation.
#include "adapter.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Version.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/Logging.h>
#include <torch/csrc/api/include/torch/version.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <new>
#include <string>
#include <vector>

#define TORCH_SINCE(major, minor) \
  (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= (major) * 100 + (minor))

namespace atenfuzz::adapter {
namespace {

using Tag = Value::Tag;

constexpr std::uint64_t kSeed = 1;

Host host;
c10::Device device = c10::kCPU;
std::vector<c10::OperatorHandle> overloads;

// ---- Memory and warnings

class HostAllocator final : public c10::Allocator {
 public:
#if TORCH_SINCE(2, 3)
  c10::DataPtr allocate(std::size_t size) override { return make(size); }
  void copy_data(void* to, const void* from, std::size_t size) const override {
    default_copy_data(to, from, size);
  }
#else
  c10::DataPtr allocate(std::size_t size) const override { return make(size); }
#endif
  c10::DeleterFnPtr raw_deleter() const override { return host.release; }

  static c10::DataPtr own(void* block) { return {block, block, host.release, c10::kCPU}; }

 private:
  static c10::DataPtr make(std::size_t size) {
    if (size == 0) return own(nullptr);  // as LibTorch's own allocator does
    void* block = host.allocate(size);
    TORCH_CHECK(block != nullptr, "can't allocate memory: ", size, " bytes");
    return own(block);
  }
};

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

HostAllocator& allocator = *new HostAllocator;
WarningCollector warnings;

// ---- From the program's values to LibTorch's

at::Tensor tensor_over(c10::Storage storage, caffe2::TypeMeta dtype) {
  const c10::DispatchKey key = c10::computeDispatchKey({}, c10::kStrided, storage.device());
  return at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key),
                                                  dtype);
}

/// A copy of every byte, so that a view of it has the same strides and offset on either device.
c10::Storage copy_to(const c10::Storage& storage, c10::Device destination) {
  const at::Tensor bytes = tensor_over(storage, caffe2::TypeMeta::Make<std::uint8_t>());
  bytes.unsafeGetTensorImpl()->set_sizes_contiguous({static_cast<std::int64_t>(storage.nbytes())});
  return bytes.to(bytes.options().device(destination)).storage();
}

/// A backend that has no generator of its own draws from the CPU's.
at::Generator default_generator(c10::Device owner) {
  try {
    return at::globalContext().defaultGenerator(owner);
  } catch (const c10::Error&) {
    return at::detail::getDefaultCPUGenerator();
  }
}

at::Generator seeded(at::Generator generator, std::uint64_t seed) {
  generator.set_current_seed(seed);
  return generator;
}

class Importer {
 public:
  Importer(Values values, c10::Device device, std::vector<at::Tensor>& tensors)
      : values_(values), next_(values.data), device_(device), tensors_(tensors) {}

  c10::IValue next(const c10::TypePtr& type) {
    const Value& value = *next_++;
    switch (value.tag) {
      case Tag::Bool: return value.integer != 0;
      case Tag::Int: return value.integer;
      case Tag::Float: return value.real;
      case Tag::Complex: return c10::complex<double>(value.real, value.imag);
      case Tag::String: return std::string(value.text, value.integer);
      case Tag::Device: {
        const c10::Device named(std::string(value.text, value.integer));
        return named == device ? device_ : named;
      }
      case Tag::Generator: return seeded(default_generator(device_).clone(), value.integer);
      case Tag::Tensor: return tensors_.emplace_back(tensor(value));
      case Tag::List: return list(type, value.integer);
      default: return {};
    }
  }

 private:
  c10::IValue list(const c10::TypePtr& type, std::int64_t length) {
    const c10::TypePtr inner = type->containedTypes()[0];
    if (type->kind() == c10::TypeKind::OptionalType) return list(inner, length);
    // A list of SymInt holds plain integers when Python passes it.
    const bool is_symbolic = inner->kind() != c10::TypeKind::TensorType && inner->str() == "SymInt";
    const c10::impl::GenericList items(is_symbolic ? c10::TypePtr(c10::IntType::get()) : inner);
    items.reserve(length);
    for (std::int64_t i = 0; i < length; ++i) items.push_back(next(inner));
    return items;
  }

  /// One storage for each owner, made when the owner or an alias first needs it.
  c10::Storage storage(const Value& owner) {
    for (const auto& [value, made] : storages_) {
      if (value == &owner) return made;
    }
    const Tensor& spec = owner.tensor;
    c10::Storage made(c10::Storage::use_byte_size_t(), spec.storage_bytes,
                      HostAllocator::own(spec.storage), spec.borrowed ? nullptr : &allocator,
                      !spec.borrowed);
    if (!device_.is_cpu() && !spec.wrapped_number) {
      made = copy_to(made, device_);
      if (spec.borrowed) made.unsafeGetStorageImpl()->set_resizable(false);
    }
    if (has_aliases_) storages_.emplace_back(&owner, made);
    return made;
  }

  at::Tensor tensor(const Value& value) {
    const Tensor& spec = value.tensor;
    const at::Tensor made =
        tensor_over(storage(spec.alias < 0 ? value : values_.data[spec.alias]),
                    c10::scalarTypeToTypeMeta(static_cast<c10::ScalarType>(spec.dtype)));
    c10::TensorImpl& impl = *made.unsafeGetTensorImpl();
    impl.set_sizes_and_strides(c10::IntArrayRef(spec.shape, spec.rank),
                               c10::IntArrayRef(spec.strides, spec.rank));
    if (spec.offset != 0) impl.set_storage_offset(spec.offset);
    if (spec.wrapped_number) impl.set_wrapped_number(true);
    if (spec.requires_grad) made.set_requires_grad(true);
#if TORCH_SINCE(1, 10)
    if (spec.conj) impl._set_conj(true);
    if (spec.neg) impl._set_neg(true);
#endif
    return made;
  }

  Values values_;
  const Value* next_;
  c10::Device device_;  // stands for the target's
  std::vector<at::Tensor>& tensors_;
  std::vector<std::pair<const Value*, c10::Storage>> storages_;
  bool has_aliases_ = std::any_of(values_.data, values_.data + values_.size, [](const Value& v) {
    return v.tag == Tag::Tensor && v.tensor.alias >= 0;
  });
};

// ---- From LibTorch's values to the program's

/// Why a tensor is not an array of elements in storage, or null if it is one.
const char* why_opaque(const at::Tensor& tensor) {
  if (tensor.is_quantized()) return "a quantized tensor";
  if (tensor.is_meta()) return "a meta tensor";
#if TORCH_SINCE(1, 12)
  if (tensor.is_nested()) return "a nested tensor";
  if (tensor._is_zerotensor()) return "an efficient zero tensor";
  if (tensor.key_set().has(c10::DispatchKey::Functionalize)) return "a functional tensor";
#endif
  if (tensor.layout() != c10::kStrided || !tensor.has_storage()) return "a tensor with no strides";
  return nullptr;
}

/// What it gives points into the values it was given, which must stay alive.
class Exporter {
 public:
  void add(const c10::IValue& value) {
    if (value.isTensor()) return add(value.toTensor());
    Value& out = values_.emplace_back();
    if (value.isBool()) {
      out = {.tag = Tag::Bool, .integer = value.toBool()};
    } else if (value.isInt()) {
      out = {.tag = Tag::Int, .integer = value.toInt()};
    } else if (value.isDouble()) {
      out = {.tag = Tag::Float, .real = value.toDouble()};
    } else if (value.isComplexDouble()) {
      const c10::complex<double> number = value.toComplexDouble();
      out = {.tag = Tag::Complex, .real = number.real(), .imag = number.imag()};
    } else if (value.isString()) {
      out = text(Tag::String, value.toStringRef());
    } else if (value.isList()) {
      out = {.tag = Tag::List, .integer = static_cast<std::int64_t>(value.toListRef().size())};
      for (const c10::IValue& item : value.toListRef()) add(item);
    } else if (!value.isNone()) {
      out = text(Tag::Opaque, "a value of another type");
    }
  }

  void add(const at::Tensor& tensor) {
    Value& out = values_.emplace_back();
    if (!tensor.defined()) return;
    if (const char* description = why_opaque(tensor)) {
      out = text(Tag::Opaque, description);
      return;
    }
    const c10::Storage& storage = tensor.is_cpu()
                                      ? tensor.storage()
                                      : copies_.emplace_back(copy_to(tensor.storage(), c10::kCPU));
    out.tag = Tag::Tensor;
    out.tensor = {.shape = tensor.sizes().data(),
                  .strides = tensor.strides().data(),
                  .rank = static_cast<std::int32_t>(tensor.dim()),
                  .dtype = static_cast<std::int32_t>(tensor.scalar_type()),
                  .offset = tensor.storage_offset(),
                  .storage = storage.data_ptr().get(),
                  .storage_bytes = static_cast<std::int64_t>(storage.nbytes()),
                  .requires_grad = tensor.requires_grad()};
#if TORCH_SINCE(1, 10)
    out.tensor.conj = tensor.is_conj();
    out.tensor.neg = tensor.is_neg();
#endif
  }

  Values values() const { return {values_.data(), values_.size()}; }

  void clear() {
    values_.clear();
    copies_.clear();
  }

 private:
  static Value text(Tag tag, std::string_view text) {
    return {.tag = tag, .integer = static_cast<std::int64_t>(text.size()), .text = text.data()};
  }

  std::vector<Value> values_;
  std::vector<c10::Storage> copies_;
};

// ---- Schemas

bool has_kernel(const c10::OperatorHandle& overload) {
  // The dump is the one account of an operator's kernels that every release gives.
  const auto lists = [state = overload.dumpState()](const std::string& key) {
    return state.find('\n' + key) != std::string::npos;
  };
  const c10::DispatchKey backend = c10::computeDispatchKey({}, c10::kStrided, device);
#if TORCH_SINCE(2, 1)
  // A fallback takes every operator, and is meant for those that the CPU has.
  if (c10::Dispatcher::singleton().hasBackendFallbackForDispatchKey(backend) && lists("CPU:")) {
    return true;
  }
#endif
  return lists(std::string(toString(backend)) + ':') || lists("CompositeExplicitAutograd") ||
         lists("CompositeImplicitAutograd[") || lists("catchall");
}

void describe(const c10::OperatorHandle& overload, void (*visit)(const Schema&, void*),
              void* context) {
  const c10::FunctionSchema& schema = overload.schema();
  std::vector<Parameter> parameters;
  std::deque<std::string> types;
  std::deque<Exporter> defaults;
  for (const auto* group : {&schema.arguments(), &schema.returns()}) {
    for (const c10::Argument& argument : *group) {
#if TORCH_SINCE(1, 13)
      types.push_back(argument.real_type()->str());
#else
      types.push_back(argument.type()->str());
#endif
      Exporter& default_value = defaults.emplace_back();
      if (argument.default_value()) default_value.add(*argument.default_value());
      parameters.push_back({.name = argument.name().c_str(),
                            .type = types.back().c_str(),
                            .length = argument.N().value_or(0),
                            .keyword_only = argument.kwarg_only(),
                            .written = argument.alias_info() && argument.alias_info()->isWrite(),
                            .default_value = default_value.values()});
    }
  }
  const std::string text = c10::toString(schema);
  Schema description{.name = schema.name().c_str(),
                     .overload = schema.overload_name().c_str(),
                     .text = text.c_str(),
                     .parameters = parameters.data(),
                     .argument_count = schema.arguments().size(),
                     .return_count = schema.returns().size(),
                     .has_kernel = has_kernel(overload)};
#if TORCH_SINCE(1, 13)
  description.is_seeded = overload.hasTag(at::Tag::nondeterministic_seeded);
#endif
  visit(description, context);
}

void for_each_schema(void (*visit)(const Schema&, void*), void* context) {
  overloads.clear();
  for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
    if (const auto overload = c10::Dispatcher::singleton().findSchema(name)) {
      describe(overloads.emplace_back(*overload), visit, context);
    }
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
  const at::Tensor flat = tensor_over(c10::Storage(c10::Storage::use_byte_size_t(),
                                                   root.numel() * sizeof(double), &allocator, true),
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
  for (const c10::IValue& value : state.stack) collect_roots(value, call, roots, weights);
  std::vector<at::Tensor> leaves = state.arguments;
  std::erase_if(leaves, [](const at::Tensor& leaf) { return !leaf.requires_grad(); });
  if (roots.empty() || leaves.empty()) return;
  state.gradients = torch::autograd::grad(roots, leaves, weights, /*retain_graph=*/false,
                                          /*create_graph=*/false, /*allow_unused=*/true);
  for (const at::Tensor& gradient : state.gradients) state.exported_gradients.add(gradient);
}

bool call(const Call& call, Result& result) {
  const c10::OperatorHandle& overload = overloads[call.overload];
  warnings.messages.clear();  // loading a library may have left some
  const c10::Device chosen = call.on_cpu ? c10::Device(c10::kCPU) : device;
  const bool built = attempt(result.error, [&] {
    Importer importer(call.arguments, chosen, state.arguments);
    for (const c10::Argument& argument : overload.schema().arguments()) {
      state.stack.push_back(importer.next(argument.type()));
    }
    if (!call.reseed) return;
    seeded(default_generator(c10::kCPU), kSeed);
    if (!chosen.is_cpu()) seeded(default_generator(chosen), kSeed);
  });
  if (!built) return false;

  const bool returned = attempt(result.error, [&] { overload.callBoxed(&state.stack); });
  if (returned && call.output_weight != nullptr) {
    attempt(result.backward_error, [&] { differentiate(call); });
  }
  // This fails only on a device that the call has left unusable.
  attempt(result.error, [&] {
    for (const at::Tensor& tensor : state.arguments) state.tensors.add(tensor);
    if (!returned) return;
    for (const c10::IValue& value : state.stack) state.returns.add(value);
  });
  for (const std::string& message : warnings.messages) state.warnings.push_back(message.c_str());
  result.returns = state.returns.values();
  result.tensors = state.tensors.values();
  result.gradients = state.exported_gradients.values();
  result.warnings = state.warnings.data();
  result.warning_count = state.warnings.size();
  return true;
}

void finish() {
  state.stack.clear();
  state.arguments.clear();
  state.returns.clear();
  state.tensors.clear();
  state.gradients.clear();
  state.exported_gradients.clear();
  state.errors.clear();
  state.warnings.clear();
}

const char* use_device(const char* name) {
  Thrown error{};
  attempt(error, [&] {
    device = c10::Device(name);
    c10::computeDispatchKey({}, c10::kStrided, device);  // not every type of device has one
  });
  return error.message;
}

void install_hooks() {
  c10::SetCPUAllocator(&allocator, UINT8_MAX);
  // Otherwise every exception builds a backtrace, at 2 ms each.
  c10::SetStackTraceFetcher(std::function<std::string()>([] { return std::string(); }));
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
  static std::string configuration;
  Thrown error{};
  attempt(error, [&] {
    host = given;
    install_hooks();
    configuration = at::show_config();
  });
  adapter = {.release = {TORCH_VERSION_MAJOR, TORCH_VERSION_MINOR, TORCH_VERSION_PATCH},
             .configuration = configuration.c_str(),
             .dtype_named = dtype_named,
             .use_device = use_device,
             .for_each_schema = for_each_schema,
             .call = call,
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
