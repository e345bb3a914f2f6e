// A Python reproducer: its imports and helpers, and what goes around its check.
#include <algorithm>

#include "harness/execute/peer/python.hpp"
#include "harness/execute/target.hpp"
#include "harness/report/reproducer/claim.hpp"
#include "harness/report/reproducer/python_calls.hpp"
#include "harness/report/reproducer/reproducer.hpp"
#include "harness/report/reproducer/source_text.hpp"

namespace atenfuzz::reproducer {
namespace {

constexpr Prerequisite kStandardImports[] = {
    {"cmath.", "import cmath"},
    {"contextlib.", "import contextlib"},
    {"ctypes.", "import ctypes"},
    {"json.", "import json"},
    {"math.", "import math"},
    {"mmap.", "import mmap"},
    {"os.", "import os"},
    {"resource.", "import resource"},
    {"runpy.", "import runpy"},
    {"signal.", "import signal"},
    {"subprocess.", "import subprocess"},
    {"sys.", "import sys"},
    {"tempfile.", "import tempfile"},
    {"types.ModuleType", "import types"},
};

constexpr Prerequisite kTorchImports[] = {
    {"np.", "import numpy as np"},
    {"torch.", "import torch"},
    {"F.", "import torch.nn.functional as F"},
    {"torch._decomp.", "import torch._decomp\nimport torch._refs"},
    {"torch._inductor.", "import torch._inductor.decomposition\nimport torch._inductor.lowering"},
    {"FakeTensorMode", "from torch._subclasses.fake_tensor import FakeTensorMode"}};

constexpr Prerequisite kPythonHelpers[] = {
    {"leaves(", R"(def leaves(value):
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in leaves(item)]
    return [value])"},

    {"contents_of(", R"(def contents_of(value):
    return repr([t.tolist() for t in leaves(value) if t is not None]))"},
    {"strided(", R"(def strided(value):
    return [t for t in leaves(value) if torch.is_tensor(t) and t.layout == torch.strided])"},

    {"dense(", R"(def dense(t):
    """The values of a sparse, quantized or nested tensor."""
    if not torch.is_tensor(t):
        return torch.as_tensor(t) if isinstance(t, (int, float)) else t
    if t.is_quantized:
        return t.dequantize()
    if getattr(t, "is_nested", False):
        parts = t.unbind()
        is_ragged = len({part.shape for part in parts}) > 1
        return torch.cat([part.reshape(-1) if is_ragged else part[None] for part in parts])
    if t.is_sparse:
        torch._validate_sparse_coo_tensor_args(t._indices(), t._values(), t.shape)
    elif t.layout != torch.strided:
        by_row = t.layout in (torch.sparse_csr, torch.sparse_bsr)
        indices = (t.crow_indices(), t.col_indices()) if by_row else (t.ccol_indices(), t.row_indices())
        torch._validate_sparse_compressed_tensor_args(*indices, t.values(), t.shape, t.layout)
    return t if t.layout == torch.strided else t.to_dense())"},
    {"fits_storage", R"(def fits_storage(t):
    if 0 in t.shape:
        return min(t.shape) == 0
    last = t.storage_offset() + sum((n - 1) * step for n, step in zip(t.shape, t.stride()))
    return min(0, t.storage_offset(), *t.shape, *t.stride()) == 0 and last < len(t.storage()))"},

    {"differentiable(", R"(def differentiable(result):
    return [t for t in strided(result) if t.requires_grad])"},

    {"weights_for", R"(def weights_for(t):
    """Unequal ones, since errors may cancel in a plain sum."""
    return ((1 + torch.arange(t.numel()) % 5) / 4).reshape(t.shape).to(t.device, t.dtype))"},

    {"gradients(", R"(def gradients(result, inputs):
    outputs = differentiable(result)
    return torch.autograd.grad(outputs, inputs, list(map(weights_for, outputs)), allow_unused=True))"},

    {"weighted_sum(", R"(def weighted_sum(result):
    return sum((weights_for(t) * t).sum().item().real for t in differentiable(result)))"},

    {"directions(", R"(def directions(xs):
    angles = [(torch.arange(x.numel()).double() ** 2 + k + 1).view(x.shape) * 0.7 for k, x in enumerate(xs)]
    return tuple(((1j * a).exp() if x.is_complex() else a.cos()).to(x) for a, x in zip(angles, xs)))"},

    {"inexact(", R"(def inexact(f):
    return lambda *xs: [t for t in f(*xs) if torch.is_tensor(t) and (t.is_floating_point() or t.is_complex())])"},

    {"tangent(", R"(def tangent(f):
    return lambda *xs: torch.func.jvp(f, xs, directions(xs))[1])"},

    {"gradient_of_loss(", R"(def gradient_of(scalar, xs):
    if not scalar.requires_grad:
        return [torch.zeros_like(x) for x in xs]
    found = torch.autograd.grad(scalar, xs, create_graph=True, allow_unused=True)
    return [torch.zeros_like(x) if g is None else g for x, g in zip(xs, found)]


def gradient_of_loss(f):
    loss = lambda ys: sum((weights_for(y) * (y + 1) * (y + 1).conj()).real.sum() for y in ys)
    return lambda *xs: gradient_of(loss(f(*(x.requires_grad_() for x in xs))), xs))"},

    {"second_gradient(", R"(def second_gradient(first):
    return lambda *xs: gradient_of(sum((g * v.conj()).real.sum() for g, v in zip(first(*xs), directions(xs))), xs))"},

    {"differences(", R"(def differences(f, xs, step=1e-5):
    at = lambda s: f(*(x.detach() + s * v for x, v in zip(xs, directions(xs))))
    return [(above - below) / (2 * step) for above, below in zip(at(step), at(-step))])"},

    {"share_storage(", R"(def share_storage(a, b):
    return a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr())"},

    {"Model(", R"(class Model(torch.nn.Module):
    def forward(self, *xs):
        return f(*xs))"},

    {"in_onnx_runtime(", R"(def in_onnx_runtime(exported):
    model = torch.onnx.export(exported, dynamo=True, verbose=False)
    count = exported.call_spec.out_spec.num_leaves  # the inputs that it writes come before these
    return lambda *xs: model(*(x.resolve_neg().contiguous() for x in xs))[-count:])"},

    {"synchronized(", R"(@contextlib.contextmanager
def synchronized(device):
    """A device reports an error late: at the next launch, or at the next copy."""
    byte = torch.empty(1, dtype=torch.uint8, device=device)
    try:
        yield
    finally:
        (byte.fill_(1) if byte.is_cuda else byte).cpu())"},

    {"generator_on(", R"(def generator_on(device):
    try:
        return torch.Generator(device)
    except RuntimeError:  # the backend draws from the CPU's
        return torch.Generator())"},

    {"decompositions", R"(tables = torch._decomp.global_decomposition_table
decompositions = {**tables["pre_autograd"], **tables["post_autograd"]})"},

    {"as_tensor", R"(def as_tensor(output):
    if not isinstance(output, dict):
        return torch.as_tensor(np.array(output)) if isinstance(output, (int, float)) else output
    number = lambda x: complex(*map(float, x)) if isinstance(x, list) else x
    data = [float(x) if isinstance(x, str) else number(x) for x in output.get("data", [])]
    dtype, shape = getattr(torch, output["dtype"]), output["shape"]
    return torch.tensor(data, dtype=dtype).view(shape) if data else torch.zeros(shape, dtype=dtype))"},

    {"ask_peer(", R"(def ask_peer(command, request):
    """Gives the outputs. Run this script in the folder where atenfuzz ran."""
    lines = "".join(json.dumps(it) + "\n" for it in ({"describe": True, "format": 1}, request))
    ran = subprocess.run(["timeout", "30", "sh", "-c", command], input=lines.encode(), stdout=subprocess.PIPE)
    replies = [json.loads(line) for line in ran.stdout.splitlines()]
    if not replies:
        raise OSError("the peer does not start")
    assert len(replies) > 1, f"the peer dies or hangs, with status {ran.returncode}"
    assert replies[1]["outcome"] != "assert", replies[1]
    if replies[1]["outcome"] != "result":
        raise RuntimeError(replies[1].get("message", ""))
    return list(map(as_tensor, replies[1]["outputs"])))"},

    {"fake_mode", "fake_mode = FakeTensorMode(allow_fallback_kernels=False)"},

    {"reserved(",
     R"(def reserved(size, dtype):  # costs no memory until it is touched; 0x4000 is MAP_NORESERVE
    return torch.frombuffer(mmap.mmap(-1, size, mmap.MAP_SHARED | 0x4000), dtype=dtype))"},

    {"margins_are_intact(", R"(def margins_are_intact():
    return not any(ctypes.string_at(*margin).strip(bytes([fill])) for margin in margins))"},

    {"guarded_array(", R"(def guarded_array(array):
    memory = (ctypes.c_char * array.nbytes).from_address(guarded(array.nbytes))
    copy = np.ndarray(array.shape, array.dtype, memory, strides=array.strides)
    copy[...] = array
    return copy)"},
};

/// Python has no way to set LibTorch's allocator but to lay out a C++ object by hand. A `DataPtr`
/// is an address, a deleter, the deleter's argument and a device. `allocate` comes third among the
/// virtual functions, and `raw_deleter` fourth or fifth by release.
constexpr std::string_view kPythonGuardPages =
    R"(# A stray access often goes unnoticed, so each tensor {where} at unmapped memory here.
# This is for Linux on x86-64. Under AddressSanitizer, it is not needed.
libc, address = ctypes.CDLL(None), ctypes.c_size_t
libc.mmap.restype, libc.mmap.argtypes = address, [address] * 6
never_free = ctypes.cast(libc.getpid, ctypes.c_void_p).value
alignment, fill, margins = 1, {fill:#x}, []


def guarded(size):
    length = (size // mmap.PAGESIZE + 1) * mmap.PAGESIZE
    guard, filled = length + (4 << 20), min(length, 1 << 20)
    flags = (mmap.MAP_SHARED if size >> 30 else mmap.MAP_PRIVATE) | mmap.MAP_ANON | 0x4000  # MAP_NORESERVE
    pages = libc.mmap(0, length + 2 * guard, 0, flags, -1, 0) + guard
    libc.mprotect(address(pages), address(length), mmap.PROT_READ | mmap.PROT_WRITE)
    for part in pages, pages + length - filled:
        ctypes.memset(part, fill, filled)
    start = {start}
    margins.extend([(pages, start - pages), (start + size, pages + length - start - size)])
    return start


@ctypes.CFUNCTYPE(address, address, address, address)
def allocate(data_ptr, _, size):  # c10::Allocator::allocate
    block = guarded(size) if size else 0
    (address * 4).from_address(data_ptr)[:] = block, never_free, block, 0xFF00
    return data_ptr


deleter = ctypes.CFUNCTYPE(address)(lambda: never_free)
vtable = [ctypes.cast(f, ctypes.c_void_p) for f in (0, 0, allocate, deleter, deleter)]
allocator = ctypes.pointer(ctypes.pointer((ctypes.c_void_p * 5)(*vtable)))
ctypes.CDLL("libc10.so")._ZN3c1015SetCPUAllocatorEPNS_9AllocatorEh(allocator, 255)


)";

std::string python_guard_pages(const Claim& claim) {
  if (!claim.is_guarded()) return "";
  const bool in_front = claim.precaution == Precaution::GuardInFront;
  return fmt::format(
      kPythonGuardPages, fmt::arg("where", in_front ? "starts" : "ends"),
      fmt::arg("fill", std::to_integer<int>(CallOptions{}.fill)),
      fmt::arg("start", in_front ? "pages" : "(pages + length - size) // alignment * alignment"));
}

std::string with_python_precaution(const Claim& claim, const std::string& check) {
  switch (claim.precaution) {
    case Precaution::None:
    case Precaution::GuardInFront: break;
    case Precaution::GuardBehind:
      return "alignment = 64  # as LibTorch's own blocks have\n" + check;
    case Precaution::Alarm:
      return fmt::format("signal.setitimer(signal.ITIMER_REAL, {})  # ends the process\n{}",
                         claim.seconds(), check);
    case Precaution::MemoryCap:
      return fmt::format(R"(with open("/proc/self/statm") as status:
    cap = int(status.read().split()[5]) * resource.getpagesize() + ({} << 20)
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
{})",
                         claim.memory_mb(), check);
    case Precaution::ChildProcess:
      return fmt::format(R"(if os.fork() == 0:
{}    os._exit(42)
assert os.wait()[1] == 42 << 8, "the operator ends the process"
)",
                         indented(check, 4));
  }
  return check;
}

/// As under `--load`, a compiled library need not be linked to LibTorch, and a Python file may
/// import its neighbours. Its operators last only as long as its variables.
std::string python_loading(const std::vector<std::string>& libraries) {
  std::string lines;
  if (!std::ranges::all_of(libraries, is_python_code)) {
    lines = "ctypes.CDLL(\"libtorch_cpu.so\", ctypes.RTLD_GLOBAL)\n";
  }
  for (std::size_t i = 0; i < libraries.size(); ++i) {
    const std::string& library = libraries[i];
    if (is_module(library)) {
      lines += fmt::format("__import__({})\n", python_string(library));
    } else if (is_python_code(library)) {
      lines += fmt::format("sys.path.insert(0, {})\nlibrary{} = runpy.run_path({})\n",
                           python_string(Path(library).parent_path().string()), i,
                           python_string(library));
    } else {
      lines += fmt::format("torch.ops.load_library({})\n", python_string(library));
    }
  }
  return lines;
}

/// Libraries read these as they are loaded, so they are set before PyTorch is imported.
std::string python_environment(const Environment& environment) {
  std::string lines;
  for (const auto& [name, value] : environment) {
    lines +=
        fmt::format("os.environ.setdefault({}, {})\n", python_string(name), python_string(value));
  }
  return lines;
}

std::string python_device_settings(const Claim& claim) {
  const std::string& device = claim.call.targets_device;
  if (device == "cpu" || claim.call.route == ScriptCall::Route::Peer) return "";
  std::string lines;
  if (!device.starts_with("cuda")) {
    lines = fmt::format(R"(if not hasattr(torch, {0}):  # Python needs a module for the device
    torch._register_device_module({0}, types.ModuleType({0}))
)",
                        python_string(device.substr(0, device.find(':'))));
  }
  lines += "torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False\n";
  for (const auto& [dtype, since] : {std::pair("fp16", Release{1, 11, 0}), {"bf16", {2, 0, 0}}}) {
    if (claim.release < since) continue;
    lines += fmt::format(
        "torch.backends.cuda.matmul.allow_{}_reduced_precision_reduction = False\n", dtype);
  }
  return lines;
}

std::string python_script(const Claim& claim) {
  std::string environment;
  std::string setup;  // before the helpers, since a library may set what they would import
  std::string main;
  try {
    const PythonCalls calls(claim);
    const std::string check = claim.compiler ? compiled_main(claim)
                              : claim.style == Style::Gradcheck
                                  ? calls.gradcheck(claim.call)
                                  : with_python_precaution(claim, python_check(claim));
    environment = python_environment(claim.settings.environment);
    setup = python_loading(claim.libraries) + python_device_settings(claim);
    if (claim.compiler) setup += compiled_setup(claim);
    if (claim.settings.threads > 1)
      setup += fmt::format("torch.set_num_threads({})\n", claim.settings.threads);
    if (!setup.empty()) setup += '\n';
    for (const ScriptCall* call : {&claim.call, claim.equivalent ? &*claim.equivalent : nullptr}) {
      if (call == nullptr || claim.compiler) continue;
      const bool makes_them_later = claim.repeats_earlier_calls() || claim.defines_function();
      main += calls.definitions(*call) + (makes_them_later ? "" : calls.earlier_calls(*call));
    }
    main += (main.empty() || claim.style != Style::Operator ? "" : "\n") + check;
  } catch (const NeedsReplay& why) {
    main = fmt::format("{}sys.exit({})\n", comment("#", "The call: " + claim.call.op),
                       python_string(fmt::format("This needs `atenfuzz replay`: {}.", why.what())));
  }
  const std::string helpers = python_guard_pages(claim) + needed_by(main, kPythonHelpers, "\n\n\n");
  const std::string code = wrapped(setup) +
                           (helpers.starts_with("def ") || helpers.starts_with("@") ? "\n" : "") +
                           helpers + wrapped(main);

  std::string script;
  for (const std::string& paragraph : claim.preamble) script += comment("#", paragraph);
  for (const std::string& imports : {needed_by(environment + code, kStandardImports, "\n"),
                                     environment, needed_by(code, kTorchImports, "\n")}) {
    if (!imports.empty()) script += imports + '\n';
  }
  return script + code;
}

}  // namespace
}  // namespace atenfuzz::reproducer

namespace atenfuzz {

std::string python_inputs(const Case& test_case, const std::string& device) {
  reproducer::ScriptCall call = reproducer::script_call(test_case);
  call.device = device;
  for (reproducer::Argument& argument : call.arguments) argument.variable = argument.parameter.name;
  return reproducer::wrapped(reproducer::PythonCalls(reproducer::Claim{}).definitions(call));
}

std::string python_reproducer(const Finding& finding, Style style) {
  return reproducer::python_script(
      reproducer::claim_of(finding, reproducer::Language::Python, style));
}

}  // namespace atenfuzz
