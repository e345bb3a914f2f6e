#include "harness/execute/peer/python.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "embedded/kPython.hpp"
#include "harness/execute/libtorch/installation.hpp"
#include "harness/support/command.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

/// The package takes the place of the working folder on the path, where a `torch` might lie.
constexpr const char* kProgram = R"(
import gc, sys
gc.disable()  # until all is loaded
sys.path[0] = sys.argv[1]
import torch
if sys.version_info < (3, 10) or torch.__version__.startswith("1."):
    sys.exit("atenfuzz: the Python targets need PyTorch 2.0 or later and Python 3.10 or later, "
             f"not {torch.__version__} and {sys.version.split()[0]}")
from atenfuzz.executor.peer import main
main(*sys.argv[2:])
)";

[[noreturn]] void become_python(std::vector<std::string> command, const TargetOptions& options,
                                int control) {
  prepare_environment(options);
  setenv("PYTHONHASHSEED", "0", 1);
  // Otherwise Inductor starts a pool of compilers, which the fork server would wait for.
  setenv("TORCHINDUCTOR_COMPILE_THREADS", "1", 1);
  fcntl(control, F_SETFD, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // which may carry a report
  execvp(command.front().c_str(), argv_of(command).data());
  fmt::print(stderr, "atenfuzz: cannot run {}: {}\n", command.front(), std::strerror(errno));
  _exit(1);
}

/// As `main` in executor/peer.py takes them.
Json options_for_python(const TargetOptions& options, std::string_view transform,
                        const Installation& installation) {
  constexpr std::int64_t kForCompilerMb = 4096;  // a C++ compiler inherits the cap
  const bool has_argument = transform.ends_with(':');
  std::string module(transform.substr(0, transform.size() - (has_argument ? 1 : 0)));
  std::ranges::replace(module, ':', '_');
  std::vector<std::string> libraries;
  libraries.reserve(options.libraries.size());
  for (const Path& library : options.libraries) libraries.push_back(library_name(library));
  const std::string own_folder =
      fmt::format("{:016x}", stable_hash(installation.libraries.string()));
  return {{"module", module},
          {"argument", has_argument ? options.target.substr(transform.size()) : ""},
          {"device", options.device},
          {"dynamic", options.is_dynamic},
          {"lines", options.counts_lines},
          {"memory_mb", options.memory_mb + (compiles(options.target) ? kForCompilerMb : 0)},
          {"device_memory_mb", options.device_memory_mb},
          {"cache", compiles(options.target) ? cache_folder() / "inductor" / own_folder : ""},
          {"libraries", libraries}};
}

}  // namespace

bool is_module(const Path& library) {
  return !library.has_parent_path() && !std::filesystem::is_regular_file(library) &&
         !matches_any_glob(library.string(), "*.py *.so *.so.*");
}

std::string library_name(const Path& library) {
  return is_module(library) ? library : std::filesystem::absolute(library);
}

void write_python_package(const Path& folder) {
  for (const auto& [file, text] : embedded::kPython) write_atomically(folder / file, text);
}

std::unique_ptr<Peer> start_python(const TargetOptions& options, std::string_view transform) {
  const Installation installation = find_installation(options.torch);
  if (!installation.python) {
    throw Error(
        "the target '{}' needs Python, and the LibTorch in {} has none; give --torch a "
        "Python executable",
        options.target, installation.libraries.string());
  }
  // Python has read the package by the time that the peer is made.
  const TemporaryFolder folder;
  write_python_package(folder.path());
  const std::string written = compact(options_for_python(options, transform, installation));
  return std::make_unique<Peer>(options.target, options, [&](int control) {
    become_python(
        {*installation.python, "-c", kProgram, folder.path(), std::to_string(control), written},
        options, control);
  });
}

}  // namespace atenfuzz
