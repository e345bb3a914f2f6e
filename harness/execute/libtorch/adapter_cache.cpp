#include "harness/execute/libtorch/adapter_cache.hpp"

#include <cstdlib>

#include "embedded/kAdapter.hpp"
#include "harness/support/command.hpp"
#include "harness/support/environment.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

namespace fs = std::filesystem;

/// A function that takes a `std::string` has the C++11 ABI's namespace in its symbol. The namespace
/// alone tells nothing: a library of the old ABI has it too, in code from the standard library.
bool uses_cxx11_abi(const Installation& installation) {
  return contains_any(read_file(installation.libraries / "libc10.so"),
                      {"14SourceLocationENSt7__cxx11"});
}

/// Changes when the adapter's source, the installation or the compiler does: a compiler may link
/// the adapter to a standard library of its own.
std::string cache_key(const Installation& installation) {
  const Path library = installation.libraries / "libtorch_cpu.so";
  std::string source;
  for (const auto& [file, text] : embedded::kAdapter) source += text;
  return fmt::format(
      "{:016x}", stable_hash(fmt::format("{}{} {} {} {}", source, compiler(), library.string(),
                                         fs::file_size(library),
                                         fs::last_write_time(library).time_since_epoch().count())));
}

/// The same for the builds that one adapter fits: their release, their options and their ABI.
std::string build_key(const Installation& installation) {
  std::string settings = fmt::format("{}", uses_cxx11_abi(installation));
  for (const char* header :
       {"torch/csrc/api/include/torch/version.h", "torch/headeronly/version.h",
        "torch/headeronly/macros/cmake_macros.h", "c10/macros/cmake_macros.h", "ATen/Config.h"}) {
    if (fs::exists(installation.headers / header))
      settings += read_file(installation.headers / header);
  }
  return fmt::format("{:016x}", stable_hash(settings));
}

/// Where a wheel has one. It finds LibTorch in the folder `lib` beside it.
Path prebuilt_adapter(const std::string& build) {
  return fs::read_symlink("/proc/self/exe").parent_path() / "../share/atenfuzz/adapters" /
         (build + ".so");
}

void compile(const Installation& installation, const Path& output) {
  const TemporaryFolder sources;
  for (const auto& [file, text] : embedded::kAdapter) write_atomically(sources.path() / file, text);
  const std::string libraries = installation.libraries;
  // clang-format off
  const CommandResult result = run_command({
      compiler(), "-std=c++20", "-O2", "-w", "-shared", "-fPIC", "-fvisibility=hidden",
      fmt::format("-D_GLIBCXX_USE_CXX11_ABI={:d}", uses_cxx11_abi(installation)),
      "-I", installation.headers, sources.path() / "adapter.cpp", "-o", output,
      "-L", libraries, "-Xlinker", "-rpath", "-Xlinker", libraries,
      "-Wl,--no-as-needed,--allow-shlib-undefined", "-ltorch", "-ltorch_cpu", "-lc10"});
  // clang-format on
  if (!result.found) {
    throw Error("cannot run the C++ compiler '{}': {}; install one, or set CXX", compiler(),
                result.output);
  }
  if (!result.succeeded) {
    throw Error("cannot compile the adapter for the LibTorch in {}:\n{}", libraries,
                last_lines(result.output));
  }
}

}  // namespace

std::string compiler() {
  return environment_variable("CXX", fs::exists(ATENFUZZ_COMPILER) ? ATENFUZZ_COMPILER : "c++");
}

Path compiled_adapter(const Installation& installation) {
  const Path folder = cache_folder() / "adapters" / cache_key(installation);
  Path adapter = folder / "libatenfuzz_adapter.so";
  if (fs::exists(adapter)) return adapter;
  const Descriptor lock = lock_file(folder / "lock");
  if (fs::exists(adapter)) return adapter;

  const Path partial = folder / "partial";
  const std::string build = build_key(installation);
  if (fs::exists(prebuilt_adapter(build))) {
    fs::copy_file(prebuilt_adapter(build), partial, fs::copy_options::overwrite_existing);
    fs::remove(folder / "lib");
    fs::create_directory_symlink(installation.libraries, folder / "lib");
  } else {
    fmt::print(stderr, "atenfuzz: compiling the adapter for {}\n", installation.libraries.string());
    compile(installation, partial);
  }
  write_atomically(folder / "build", build);  // for scripts/wheel
  fs::rename(partial, adapter);
  return adapter;
}

}  // namespace atenfuzz
