#include "harness/execute/peer/python.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "embedded/calls_py.hpp"
#include "embedded/devices_py.hpp"
#include "embedded/errors_py.hpp"
#include "embedded/fork_server_py.hpp"
#include "embedded/implementations_py.hpp"
#include "embedded/loading_py.hpp"
#include "embedded/peer_py.hpp"
#include "embedded/schemas_py.hpp"
#include "embedded/tensors_py.hpp"
#include "harness/execute/libtorch/installation.hpp"

namespace atenfuzz {
namespace {

constexpr std::pair<const char*, std::string_view> kModules[] = {
    {"calls.py", embedded::calls_py},     {"devices.py", embedded::devices_py},
    {"errors.py", embedded::errors_py},   {"implementations.py", embedded::implementations_py},
    {"loading.py", embedded::loading_py}, {"fork_server.py", embedded::fork_server_py},
    {"peer.py", embedded::peer_py},       {"schemas.py", embedded::schemas_py},
    {"tensors.py", embedded::tensors_py},
};

/// The package takes the place of the working folder on the path, where a `torch` might lie.
constexpr const char* kProgram = R"(
import gc, sys
gc.disable()  # until all is loaded
sys.path[0] = sys.argv[1]
import torch
if sys.version_info < (3, 10) or torch.__version__.startswith("1."):
    sys.exit("atenfuzz: the Python targets need PyTorch 2.0 or later and Python 3.10 or later, "
             f"not {torch.__version__} and {sys.version.split()[0]}")
from atenfuzz.peer import main
main(*sys.argv[2:])
)";

[[noreturn]] void become_python(std::vector<std::string> command, int threads, int control) {
  for (const char* variable : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
    setenv(variable, std::to_string(threads).c_str(), 1);
  }
  setenv("PYTHONHASHSEED", "0", 1);
  fcntl(control, F_SETFD, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // which may carry a report
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());
  fmt::print(stderr, "atenfuzz: cannot run {}: {}\n", command.front(), std::strerror(errno));
  _exit(1);
}

}  // namespace

std::unique_ptr<Peer> start_python(const TargetOptions& options) {
  const Installation installation = find_installation(options.torch);
  if (!installation.python) {
    throw Error(
        "the target '{}' needs Python, and the LibTorch in {} has none; give --torch a "
        "Python executable",
        options.target, installation.libraries.string());
  }
  // Python has read the package by the time that the peer is made.
  const TemporaryFolder folder;
  for (const auto& [file, text] : kModules) {
    write_atomically(folder.path() / "atenfuzz" / file, text);
  }
  return std::make_unique<Peer>(options.target, options, [&](int control) {
    std::vector<std::string> command = {*installation.python,
                                        "-c",
                                        kProgram,
                                        folder.path(),
                                        options.target,
                                        std::to_string(control),
                                        options.device,
                                        std::to_string(options.memory_mb),
                                        std::to_string(options.device_memory_mb)};
    for (const Path& library : options.libraries) {
      command.push_back(std::filesystem::absolute(library));
    }
    if (options.hides_gpus) setenv("CUDA_VISIBLE_DEVICES", "", 1);
    become_python(std::move(command), options.threads, control);
  });
}

}  // namespace atenfuzz
