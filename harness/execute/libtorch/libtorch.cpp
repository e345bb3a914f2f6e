#include "harness/execute/libtorch/libtorch.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <set>

#include "harness/case/schema_text.hpp"
#include "harness/execute/libtorch/adapter_cache.hpp"
#include "harness/execute/libtorch/arguments.hpp"
#include "harness/execute/libtorch/device_context.hpp"
#include "harness/execute/libtorch/device_errors.hpp"
#include "harness/execute/libtorch/failure.hpp"
#include "harness/execute/libtorch/results.hpp"
#include "harness/execute/libtorch/sanitizer_runtime.hpp"
#include "harness/execute/libtorch/warm_up.hpp"
#include "harness/execute/sandbox/huge_pages.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

/// LibTorch's kernels rely on this much for what it allocates itself.
constexpr std::size_t kAlignment = 64;

void* load_library(const Path& path) {
  // MKL loads its kernels later, and finds its own symbols only if they are global.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) throw Error("cannot load {}: {}", path.string(), dlerror());
  return library;
}

/// PyPI's wheels of CUDA open these by name, from folders that are on no search path. They find
/// them only because `import torch` has loaded them first.
void load_runtime_compiler(const Installation& installation) {
  std::error_code no_such_folder;
  const Path packages = installation.libraries / "../../nvidia";
  for (const auto& file : std::filesystem::recursive_directory_iterator(packages, no_such_folder)) {
    if (matches_any_glob(file.path().filename().string(),
                         "libnvrtc.so.* libnvrtc-builtins.so.* libnvJitLink.so.*")) {
      load_library(file);
    }
  }
}

adapter::Adapter load_adapter(const Installation& installation, const TargetOptions& options) {
  const Path path = compiled_adapter(installation);
  prepare_environment(options);
  // Otherwise each new worker searches the library path for a debugging tool.
  setenv("OMP_TOOL", "disabled", 0);
  if (options.device.starts_with("cuda")) load_runtime_compiler(installation);
  auto* open = reinterpret_cast<adapter::Open*>(dlsym(load_library(path), adapter::kOpenSymbol));
  const adapter::Host host{.allocate = [](std::size_t size) -> void* {
                             return guarded_memory::allocate(size, kAlignment);
                           },
                           .release = guarded_memory::release};
  adapter::Adapter adapter{};
  if (const char* error = open(host, adapter)) throw Error("cannot open LibTorch: {}", error);
  return adapter;
}

std::vector<Schema> list_schemas(const adapter::Adapter& adapter) {
  std::vector<Schema> schemas;
  adapter.for_each_schema(
      [](const adapter::Schema& described, void* all) {
        // Each keeps its position, by which it is called, even if its text makes no sense.
        Schema schema = parse_schema(described.text).value_or(Schema{.op = described.text});
        schema.has_kernel = described.has_kernel;
        schema.has_special_kernel = described.has_special_kernel;
        schema.is_pointwise = described.is_pointwise;
        schema.is_random |= described.is_seeded;
        schema.is_default = schema.is_aten();
        static_cast<std::vector<Schema>*>(all)->push_back(std::move(schema));
      },
      &schemas);
  return schemas;
}

/// Loads the user's libraries, whose operators join the default ones.
Catalog load_catalog(const adapter::Adapter& adapter, const TargetOptions& options) {
  std::set<std::string> built_in;
  if (!options.libraries.empty()) {
    for (const Schema& schema : list_schemas(adapter)) built_in.insert(schema.op);
  }
  for (const Path& library : options.libraries) load_library(library);
  // Only now, since a backend names its device as it is loaded.
  if (const char* error = adapter.use_device(options.device.c_str())) {
    throw Error("cannot open LibTorch on the device '{}': {}{}", options.device, error,
                options.libraries.empty() ? "\nAn out-of-tree backend needs --load." : "");
  }
  std::vector<Schema> schemas = list_schemas(adapter);
  if (built_in.empty()) return Catalog(std::move(schemas));
  for (Schema& schema : schemas) schema.is_default |= !built_in.contains(schema.op);
  return Catalog(std::move(schemas));
}

/// The text after `label` in LibTorch's account of its build, up to one of `ends`.
std::string setting(std::string_view configuration, std::string_view label, const char* ends) {
  const std::size_t found = configuration.find(label);
  if (found == std::string_view::npos) return "unknown";
  const std::string_view rest = configuration.substr(found + label.size());
  return std::string(rest.substr(0, rest.find_first_of(ends)));
}

TargetInfo describe(const adapter::Adapter& adapter, const DTypeCodes& codes,
                    const Installation& installation, const TargetOptions& options) {
  const std::string configuration = configuration_of(adapter, installation);
  TargetInfo info{
      .name = "libtorch",
      .release = {adapter.release[0], adapter.release[1], adapter.release[2]},
      .device = options.device,
      .cpu_capability = setting(configuration, "CPU capability usage: ", "\n"),
      .build = fmt::format("{}, {}, BLAS {}", setting(configuration, "BUILD_TYPE=", ","),
                           setting(configuration, "  - ", "\n"),
                           setting(configuration, "BLAS_INFO=", ","))};
  for (const Path& library : options.libraries) {
    info.libraries.push_back(std::filesystem::absolute(library));
  }
  info.has_lazy_views = info.release >= Release{1, 10, 0};
  for (const DType dtype : reference::kAllDTypes) {
    if (codes.code(dtype) < 0) continue;
    (is_quantized(dtype) ? info.quantized_dtypes : info.dtypes).push_back(dtype);
  }
  return info;
}

/// Why a call may not be given, or a program not return, what it refers to, if there is a reason.
std::optional<std::string> why_unusable(const auto& referrer, const Snapshot& state) {
  std::optional<std::string> why;
  for_each<TensorRef>(referrer, [&](TensorRef ref) {
    const ObservedTensor* given = state.find(ref);
    if (given == nullptr || given->value.is<None>()) {
      why = fmt::format("call {} has no tensor for its output {}", ref.call, ref.index);
    } else if (given->placement.form == Form::Malformed) {
      why = fmt::format("the indices of the sparse result of call {} do not fit it", ref.call);
    }
  });
  return why;
}

/// The last call was not reached, so nothing can be said of it.
void blame_earlier_call(Observation& observed) {
  const bool spoils_process = observed.spoils_process;
  observed = unsupported("an earlier call fails: " + observed.failure->message);
  observed.spoils_process = spoils_process;
}

class LibTorch final : public Target {
 public:
  LibTorch(const Installation& installation, const TargetOptions& options, std::vector<Path> code)
      : libraries_(std::move(code)),
        adapter_(load_adapter(installation, options)),
        codes_(adapter_),
        info_(describe(adapter_, codes_, installation, options)),
        catalog_(load_catalog(adapter_, options)),
        arguments_(codes_, info_.release),
        context_(adapter_, options),
        // A loaded library may have replaced any kernel with one that crashes.
        can_warm_up_(options.device == "cpu" && options.threads == 1 && options.libraries.empty()) {
    info_.guards_memory = context_.guards_memory();
  }

  const TargetInfo& info() const override { return info_; }
  const Catalog& catalog() const override { return catalog_; }

  std::vector<Path> libraries() const override { return libraries_; }

  void attach() override { context_.start(); }

  Observation run(const Case& test_case, const CallOptions& options) override {
    if (const auto missing = arguments_.missing_feature(test_case))
      return unsupported("this release has no " + *missing);
    if (!has_address_space_for(test_case))
      return unsupported("there is no address space for its huge gaps");
    attach();
    guarded_memory::configure(options.guard, options.fill);
    const adapter::Call call{.on_cpu = options.on_cpu,
                             .fill = std::to_integer<std::uint8_t>(options.fill),
                             .output_weight = options.backward ? output_weight : nullptr,
                             .reads_special = reads_special_tensors(test_case),
                             .is_in_program = test_case.is_program()};
    Observation observed;
    if (call.is_in_program) {
      run_program(test_case, call, observed);
    } else {
      run_call(test_case.last(), call, observed);
    }
    const bool has_damaged_device = adapter_.finish();
    if (guarded_memory::take_canary_damage() || has_damaged_device)
      observed.damage = {Damage::Symptom::OutOfBoundsWrite};
    return observed;
  }

  void trace(const Call& call, const CallTracer& tracer) override {
    if (arguments_.missing_feature(Case(call)) || !has_address_space_for(Case(call))) return;
    struct Context {
      const LibTorch& target;
      const CallTracer& tracer;
    } context{*this, tracer};
    const auto on_call = [](void* given, const char* op, adapter::Values arguments, bool backward) {
      const auto& [target, tracer] = *static_cast<Context*>(given);
      const Schema* schema = target.catalog_.find(op);
      if (schema == nullptr) return;
      if (auto inner = read_inner_call(*schema, arguments, target.codes_))
        tracer.on_call(std::move(*inner), backward);
    };
    const auto on_throw = [](void* given) { static_cast<Context*>(given)->tracer.on_throw(); };
    const adapter::Tracer hooks{&context, on_call, on_throw};
    guarded_memory::configure(CallOptions{}.guard, CallOptions{}.fill);
    Observation ignored;
    run_call(call, {.on_cpu = true, .output_weight = output_weight, .tracer = &hooks}, ignored);
    adapter_.finish();
    guarded_memory::take_canary_damage();
  }

  void warm_up() override {
    if (can_warm_up_) warm_up_libraries(*this);
    move_heap_to_huge_pages();
  }

 private:
  void run_call(const Call& call, adapter::Call request, Observation& observed) {
    request.overload = call.schema->index;
    request.arguments = arguments_.lay_out(call);
    request.reseed = call.schema->is_random;
    adapter::Result result{};
    if (!adapter_.call(request, result)) return give_up(*call.schema, result.error, observed);
    read_result(result, *call.schema, arguments_.sources(), codes_, observed);
    if (info_.device != "cpu") excuse_need_of_the_cpu(observed);
    if (request.output_weight != nullptr && observed.accepted())
      read_backward(result, codes_, observed);
  }

  void run_program(const Case& program, adapter::Call request, Observation& observed) {
    request.arguments = arguments_.lay_out(program.inputs);
    adapter::Result inputs{};
    if (!adapter_.hold(request, inputs)) return give_up(program.schema(), inputs.error, observed);
    const auto snapshot = [&] {
      return read_snapshot(adapter_.read_held(), arguments_.first_held(), codes_);
    };

    for (const Call& call : program.calls) {
      Snapshot before = snapshot();
      if (const auto why = why_unusable(call, before)) {
        observed = unsupported(*why);
        return;
      }
      observed = {.before = std::move(before)};
      arguments_.hold_results(adapter_.held_count());
      adapter::Call step = request;
      std::vector<adapter::Value> roots;
      if (&call == &program.last()) {
        for (const TensorRef ref : program.returns)
          roots.push_back({.integer = static_cast<std::int64_t>(arguments_.position_of(ref))});
        step.roots = {roots.data(), roots.size()};
      } else {
        step.output_weight = nullptr;
      }
      run_call(call, step, observed);
      if (observed.accepted()) continue;
      if (&call != &program.last()) blame_earlier_call(observed);
      return;
    }
    observed.after = snapshot();
    const List returned(program.returns.begin(), program.returns.end());
    if (const auto why = why_unusable(returned, observed.after)) observed = unsupported(*why);
  }

  /// A case is unsupported if no release can have such tensors, or if the device has no room for
  /// them. Any other failure is an error: a build that cannot make a tensor must not pass.
  void give_up(const Schema& schema, const adapter::Thrown& error, Observation& observed) const {
    const Failure failure = classify_failure(error.type, error.message);
    if (contains_any(failure.message, {"overflowed", "can require gradients"})) {
      observed = unsupported("its arguments cannot be built: " + first_line(failure.message));
      return;
    }
    const bool has_no_room =
        failure.kind == Failure::Kind::OutOfMemory ||
        contains_any(failure.message, {adapter::kDeviceIsFull, "out of memory"});
    observed = unsupported("the device has no room for the arguments");
    if (has_no_room) return;
    adapter_.finish();
    throw Error("cannot build the arguments of {} on the device '{}': {}", schema.op, info_.device,
                first_line(failure.message));
  }

  std::vector<Path> libraries_;
  adapter::Adapter adapter_;
  DTypeCodes codes_;
  TargetInfo info_;
  Catalog catalog_;
  Arguments arguments_;
  DeviceContext context_;
  bool can_warm_up_;
};

}  // namespace

std::unique_ptr<Target> open_libtorch(const TargetOptions& options) {
  const Installation installation = find_installation(options.torch);
  std::vector<Path> code = {std::filesystem::canonical(installation.libraries / "libtorch_cpu.so")};
  for (const Path& library : options.libraries) {
    const Path file = std::filesystem::weakly_canonical(std::filesystem::absolute(library));
    if (std::ranges::count(code, file) == 0) code.push_back(file);
  }
  provide_sanitizer_runtime(code);
  return std::make_unique<LibTorch>(installation, options, std::move(code));
}

}  // namespace atenfuzz
