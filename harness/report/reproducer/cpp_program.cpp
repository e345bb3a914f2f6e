// A C++ reproducer: its compile command, includes and helpers, and what goes around its check.
#include <cmath>

#include "harness/report/reproducer/claim.hpp"
#include "harness/report/reproducer/cpp_calls.hpp"
#include "harness/report/reproducer/reproducer.hpp"
#include "harness/report/reproducer/source_text.hpp"

namespace atenfuzz::reproducer {
namespace {

constexpr std::string_view kCompileCommand = R"sh(//
// To run it as repro.cpp in bash, against the PyTorch of `python`:
//   torch=$(python -c 'import torch; print(*torch.__path__)')
//   abi=$(python -c 'import torch; print(int(torch.compiled_with_cxx11_abi()))')
//   lib=$(dirname "$(realpath "$torch/lib/libc10.so")")
//   build=(-std=c++20 -w -D_GLIBCXX_USE_CXX11_ABI="$abi" -I"$lib/../include" -L"$lib")
//   link=(-Wl,-rpath,"$lib",--no-as-needed,--allow-shlib-undefined -ltorch -ltorch_cpu -lc10 -ldl)
//   c++ "${build[@]}" repro.cpp "${link[@]}" -o repro && ./repro
)sh";

constexpr Prerequisite kIncludes[] = {
    {"at::", "#include <ATen/ATen.h>"},
    {"at::detail::createCPUGenerator", "#include <ATen/CPUGeneratorImpl.h>"},
    {"at::set_num_threads", "#include <ATen/Parallel.h>"},
    {"at::native::wrapped_scalar_tensor", "#include <ATen/ScalarOps.h>"},
    {"c10::Dispatcher", "#include <ATen/core/dispatch/Dispatcher.h>"},
    {"c10::SetCPUAllocator", "#include <c10/core/CPUAllocator.h>"},
    {"torch::autograd", "#include <torch/csrc/autograd/autograd.h>"},
    {"dlopen(", "#include <dlfcn.h>"},
    {"mmap(", "#include <sys/mman.h>"},
    {"setrlimit(", "#include <sys/resource.h>"},
    {"setitimer(", "#include <sys/time.h>"},
    {"wait(", "#include <sys/wait.h>"},
    {"int main", "#include <unistd.h>\n\n#include <cstring>\n#include <iostream>"},
    {"std::ifstream", "#include <fstream>"},
    {"std::map", "#include <map>"},
    {"std::ostringstream", "#include <sstream>"},
};

constexpr Prerequisite kCppHelpers[] = {
    {"expect(", R"(void expect(bool holds, const char* complaint) {
  if (holds) return;
  std::cerr << complaint << '\n';
  std::exit(1);
})"},

    {"reserved(",
     R"(// A huge tensor that costs no memory until it is touched, between unmapped ranges of its size.
at::Tensor reserved(int64_t count, at::ScalarType dtype) {
  const size_t size = (count * c10::elementSize(dtype) / getpagesize() + 1) * getpagesize();
  void* whole = mmap(nullptr, 3 * size, PROT_NONE, MAP_SHARED | MAP_ANON | MAP_NORESERVE, -1, 0);
  TORCH_CHECK(whole != MAP_FAILED, "there is no address space for a huge tensor");
  mprotect(static_cast<char*>(whole) + size, size, PROT_READ | PROT_WRITE);
  return at::from_blob(static_cast<char*>(whole) + size, {count}, dtype);
})"},

    {"message_of(", R"(const char* message_of(const std::exception& error) {
  const auto* own = dynamic_cast<const c10::Error*>(&error);
  return own ? own->what_without_backtrace() : error.what();
})"},

    {"tensors_of(",
     R"(std::vector<at::Tensor> tensors_of(const c10::IValue& value, std::vector<at::Tensor> found = {}) {
  if (value.isList()) {
    for (const auto& item : value.toListRef()) found = tensors_of(item, found);
  } else if (value.isScalar()) {
    found.push_back(at::scalar_tensor(value.toScalar(), value.toScalar().type()));
  } else {
    found.push_back(value.isTensor() ? value.toTensor() : at::Tensor());
  }
  return found;
})"},

    {"call(", R"(// Gives the tensors that the operator writes, and then what else it returns.
std::vector<at::Tensor> call(const char* name, const char* overload,
                             std::map<std::string, c10::IValue> given) {
  const auto found = c10::Dispatcher::singleton().findSchema({name, overload});
  expect(found.has_value(), "the operator is missing");
  const auto& op = *found;
  const auto is_written = [](auto& it) { return it.alias_info() && it.alias_info()->isWrite(); };
  std::vector<c10::IValue> stack;
  std::vector<at::Tensor> outputs;
  for (const auto& it : op.schema().arguments()) {
    expect(given.count(it.name()) || it.default_value(), "the operator has other arguments");
    stack.push_back(given.count(it.name()) ? given[it.name()] : *it.default_value());
    if (is_written(it) && !stack.back().isNone()) outputs = tensors_of(stack.back(), outputs);
  }
  op.callBoxed(&stack);
  for (size_t i = 0; i < stack.size(); ++i) {
    if (!is_written(op.schema().returns()[i])) outputs = tensors_of(stack[i], outputs);
  }
  return outputs;
})"},

    {"synchronized(", R"(// A device reports an error late: at the next launch, or at the next copy.
template <class Action>
auto synchronized(at::Device device, Action action) {
  const at::Tensor byte = at::empty_strided({1}, {1}, at::device(device).dtype(at::kByte));
  const auto synchronize = [&] { (device.is_cuda() ? byte.fill_(1) : byte).cpu(); };
  decltype(action()) result;
  try {
    result = action();
  } catch (...) {
    synchronize();
    throw;
  }
  synchronize();
  return result;
})"},

    {"generator_on(", R"(at::Generator generator_on(at::Device device, uint64_t seed) try {
  at::Generator generator = at::globalContext().defaultGenerator(device).clone();
  generator.set_current_seed(seed);
  return generator;
} catch (const c10::Error&) {  // the backend draws from the CPU's
  return at::detail::createCPUGenerator(seed);
})"},

    {"from_numpy(",
     R"(// As NumPy's memory, this cannot be resized, and has an address even if it is empty.
at::Tensor from_numpy(const at::Tensor& flat) {
  const at::Tensor owner = flat.numel() > 0 ? flat : at::empty({1}, flat.options());
  char* start = static_cast<char*>(owner.data_ptr()) + owner.nbytes() - flat.nbytes();
  return at::from_blob(start, flat.sizes(), [owner](void*) {}, flat.options());
})"},

    {"dense(", R"(// The values of a sparse, quantized or nested tensor.
at::Tensor dense(const at::Tensor& t) {
  if (!t.defined()) return t;
  if (t.is_quantized()) return t.dequantize();
  if (t.is_nested()) {
    std::vector<at::Tensor> parts = t.unbind();
    const bool is_ragged = std::ranges::any_of(parts, [&](auto& part) { return part.sizes() != parts[0].sizes(); });
    for (at::Tensor& part : parts) part = is_ragged ? part.reshape(-1) : part.unsqueeze(0);
    return at::cat(parts);
  }
  if (t.layout() == at::kStrided) return t;
  if (t.is_sparse()) {
    at::_validate_sparse_coo_tensor_args(t._indices(), t._values(), t.sizes());
  } else {
    const bool by_row = t.layout() == at::kSparseCsr || t.layout() == at::kSparseBsr;
    at::_validate_sparse_compressed_tensor_args(by_row ? t.crow_indices() : t.ccol_indices(),
        by_row ? t.col_indices() : t.row_indices(), t.values(), t.sizes(), t.layout());
  }
  return t.to_dense();
})"},
    {"fits_storage", R"(bool fits_storage(const at::Tensor& t) {
  if (!t.defined() || !t.has_storage()) return true;
  int64_t last = t.storage_offset();
  for (int64_t dim = 0; dim < t.dim(); ++dim) {
    if (t.size(dim) < 0 || (t.stride(dim) < 0 && t.numel() > 0)) return false;
    last += (t.size(dim) - 1) * t.stride(dim);
  }
  if (t.numel() == 0) return true;
  return t.storage_offset() >= 0 && size_t(last) < t.storage().nbytes() / t.element_size();
})"},

    {"contents_of(", R"(std::string contents_of(const std::vector<at::Tensor>& tensors) {
  std::string bytes;
  for (const auto& t : tensors) {
    if (!t.defined() || t.numel() == 0) continue;
    const at::Tensor copy = t.cpu().clone(at::MemoryFormat::Contiguous);
    bytes.append(static_cast<const char*>(copy.data_ptr()), copy.nbytes());
  }
  return bytes;
})"},

    {"differentiable(", R"(std::vector<at::Tensor> differentiable(std::vector<at::Tensor> outputs) {
  std::erase_if(outputs, [](auto& t) { return !t.defined() || !t.requires_grad(); });
  return outputs;
})"},

    {"weights_for(", R"(// Unequal ones, since errors may cancel in a plain sum.
at::Tensor weights_for(const at::Tensor& t) {
  return ((at::arange(t.numel(), at::kDouble) % 5 + 1) / 4).reshape(t.sizes()).to(t.options());
})"},

    {"gradients(", R"(std::vector<at::Tensor> gradients(const std::vector<at::Tensor>& result,
                                  const std::vector<at::Tensor>& inputs) {
  std::vector<at::Tensor> weights;
  for (const auto& t : differentiable(result)) weights.push_back(weights_for(t));
  return torch::autograd::grad(differentiable(result), inputs, weights, false, false, true);
})"},

    {"weighted_sum(", R"(double weighted_sum(const std::vector<at::Tensor>& result) {
  double sum = 0;
  for (const at::Tensor& t : differentiable(result)) {
    sum += (weights_for(t) * t).sum().item().toComplexDouble().real();
  }
  return sum;
})"},

    {"GuardedAllocator",
     R"(// A stray access often goes unnoticed, so each tensor lies against unmapped memory here. Under
// AddressSanitizer, this is not needed.
size_t alignment = 1;
char fill = 0x4b;
std::vector<std::string_view> margins;

struct GuardedAllocator : c10::Allocator {
  explicit GuardedAllocator(bool in_front) : in_front(in_front) { c10::SetCPUAllocator(this, 255); }

  c10::DataPtr guarded(size_t size) const {
    const size_t guard = 4 << 20, length = (size / getpagesize() + 1) * getpagesize();
    void* whole = mmap(nullptr, length + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    TORCH_CHECK(whole != MAP_FAILED, "can't allocate memory");
    char* pages = static_cast<char*>(whole) + guard;
    mprotect(pages, length, PROT_READ | PROT_WRITE);
    std::memset(pages, fill, length);
    char* start = in_front ? pages : pages + (length - size) / alignment * alignment;
    margins.insert(margins.end(), {{pages, start}, {start + size, pages + length}});
    return {size ? start : nullptr, size ? start : nullptr, raw_deleter(), c10::kCPU};
  }

  // Releases differ in which of these two is virtual.
  c10::DataPtr allocate(size_t size) { return guarded(size); }
  c10::DataPtr allocate(size_t size) const { return guarded(size); }
  void copy_data(void* to, const void* from, size_t size) const { std::memcpy(to, from, size); }
  c10::DeleterFnPtr raw_deleter() const override { return [](void*) {}; }

  bool in_front;
};)"},

    {"margins_are_intact(", R"(bool margins_are_intact() {
  return std::all_of(margins.begin(), margins.end(),
                     [](auto margin) { return margin.find_first_not_of(fill) == margin.npos; });
})"},
};

std::string with_cpp_precaution(const Claim& claim, const std::string& check) {
  switch (claim.precaution) {
    case Precaution::None:
    case Precaution::GuardInFront: break;
    case Precaution::GuardBehind:
      return "alignment = 64;  // as LibTorch's own blocks have\n" + check;
    case Precaution::Alarm:
      return fmt::format(R"(const itimerval limit{{{{}}, {{{}, {}}}}};
setitimer(ITIMER_REAL, &limit, nullptr);  // ends the process
{})",
                         static_cast<long>(claim.seconds()),
                         std::lround(claim.seconds() * 1e6) % 1'000'000, check);
    case Precaution::MemoryCap:
      return fmt::format(R"(std::ifstream status("/proc/self/statm");
rlim_t cap = 0;
for (int field = 0; field < 6; ++field) status >> cap;
cap = cap * getpagesize() + ({}L << 20);
const rlimit limit{{cap, cap}};
setrlimit(RLIMIT_DATA, &limit);
{})",
                         claim.memory_mb(), check);
    case Precaution::ChildProcess:
      return fmt::format(R"(if (fork() == 0) {{
{}  _exit(42);
}}
int status = 0;
wait(&status);
expect(status == 42 << 8, "the operator ends the process");
)",
                         indented(check, 2));
  }
  return check;
}

std::string cpp_device_settings(const Claim& claim) {
  if (claim.call.targets_device == "cpu") return "";
  constexpr std::pair<std::string_view, Release> kShortcuts[] = {
      {"TF32CuDNN", {}},
      {"TF32CuBLAS", {}},
      {"FP16ReductionCuBLAS", {1, 11, 0}},
      {"BF16ReductionCuBLAS", {2, 0, 0}}};
  std::string lines;
  for (const auto& [name, since] : kShortcuts) {
    if (claim.release < since) continue;
    lines += fmt::format("at::globalContext().setAllow{}(false);\n", name);
  }
  return lines;
}

std::string cpp_main(const Claim& claim) try {
  if (claim.needs_python()) throw NeedsReplay("the fault is not in LibTorch");
  std::string main;
  // LibTorch and its libraries read these at their first call.
  for (const auto& [name, value] : claim.settings.environment) {
    main += fmt::format("setenv({}, {}, 0);\n", cpp_string(name), cpp_string(value));
  }
  if (claim.settings.threads > 1)
    main += fmt::format("at::set_num_threads({});\n", claim.settings.threads);
  for (const std::string& library : claim.libraries) {
    main +=
        fmt::format("expect(dlopen({}, RTLD_NOW | RTLD_GLOBAL), \"a library cannot be loaded\");\n",
                    cpp_string(library));
  }
  main += cpp_device_settings(claim);
  if (claim.is_guarded()) {
    main += fmt::format("new GuardedAllocator(/*in_front=*/{});\n",
                        claim.precaution == Precaution::GuardInFront);
  }
  for (const ScriptCall* call : {&claim.call, claim.equivalent ? &*claim.equivalent : nullptr}) {
    if (call != nullptr)
      main +=
          cpp_definitions(*call) + (claim.repeats_earlier_calls() ? "" : cpp_earlier_calls(*call));
  }
  main += (main.empty() ? "" : "\n") + with_cpp_precaution(claim, cpp_check(claim));
  return main;
} catch (const NeedsReplay& why) {
  return fmt::format("expect(false, {});\n",
                     cpp_string(fmt::format("This needs `atenfuzz replay`: {}.", why.what())));
}

std::string cpp_program(const Claim& claim) {
  const std::string main = cpp_main(claim);
  const std::string code = fmt::format(
      "{}int main() {{\n{}}}\n", needed_by(main, kCppHelpers, "\n\n"), wrapped(indented(main, 2)));
  std::string program;
  for (const std::string& paragraph : claim.preamble) program += comment("//", paragraph);
  return fmt::format("{}{}{}\n{}", program, kCompileCommand, needed_by(code, kIncludes, "\n"),
                     code);
}

}  // namespace
}  // namespace atenfuzz::reproducer

namespace atenfuzz {

std::string cpp_reproducer(const Finding& finding) {
  return reproducer::cpp_program(reproducer::claim_of(finding, reproducer::Language::Cpp));
}

bool needs_python(const Finding& finding) {
  return reproducer::claim_of(finding, reproducer::Language::Cpp).needs_python();
}

}  // namespace atenfuzz
