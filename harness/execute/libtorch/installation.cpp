#include "harness/execute/libtorch/installation.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "harness/case/release.hpp"
#include "harness/support/command.hpp"
#include "harness/support/environment.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

namespace fs = std::filesystem;

constexpr Release kOldestRelease{1, 9, 0};

/// That of the environment which the folder is, or whose `site-packages` it lies in.
std::optional<Path> python_around(const Path& folder) {
  Path environment = fs::canonical(folder);
  for (Path inner = environment; inner.has_filename(); inner = inner.parent_path()) {
    if (inner.filename() == "site-packages") environment = (inner / "../../..").lexically_normal();
  }
  const Path python = environment / "bin/python";
  return fs::exists(python) ? std::optional(python) : std::nullopt;
}

/// Asks without importing it, which would take seconds.
std::optional<Path> torch_package_of(const std::string& python) {
  const CommandResult result = run_command(
      {python, "-c",
       "import importlib.util, os, sys; sys.path[:] = filter(None, sys.path); "
       "print('\\n' + os.path.dirname(importlib.util.find_spec('torch').origin), end='')"});
  if (!result.succeeded) return std::nullopt;
  return result.output.substr(result.output.rfind('\n') + 1);
}

/// Takes an environment, `site-packages`, a wheel's `torch` folder or a LibTorch folder.
Installation installation_at(const Path& folder, const std::optional<Path>& python = {}) {
  std::vector<Path> roots = {folder, folder / "torch", folder / "libtorch", folder / ".."};
  std::error_code no_such_folder;
  for (const auto& entry : fs::directory_iterator(folder / "lib", no_such_folder)) {
    if (entry.is_directory()) roots.push_back(entry.path() / "site-packages/torch");
  }
  for (const Path& root : roots) {
    if (!fs::exists(root / "lib/libtorch_cpu.so")) continue;
    // conda's `torch/lib` holds links into the environment, where the headers are too.
    const Path libraries = fs::canonical(root / "lib/libtorch_cpu.so").parent_path();
    for (const Path& headers : {libraries.parent_path() / "include", root / "include"}) {
      if (fs::exists(headers / "ATen")) {
        return {libraries, fs::canonical(headers), python ? python : python_around(folder)};
      }
    }
    throw Error("the LibTorch in {} has no headers: include/ATen is missing", root.string());
  }
  // An environment may see packages that lie elsewhere: the system's, or an editable install.
  if (const Path own = fs::absolute(folder / "bin/python"); !python && fs::exists(own)) {
    if (const auto package = torch_package_of(own)) return installation_at(*package, own);
  }
  throw Error("--torch: {} holds no LibTorch: lib/libtorch_cpu.so is missing", folder.string());
}

/// Older builds do not say which NumPy they need, and solve slowly unless Python is pinned.
std::vector<std::string> conda_packages(Release release) {
  const std::string pytorch = "pytorch==" + to_string(release);
  if (release < Release{1, 13, 0}) return {pytorch + "=cpu*", "numpy<1.24", "python=3.9"};
  if (release < Release{2, 1, 0}) return {pytorch + "=cpu*", "numpy<2", "python=3.10"};
  if (release < Release{2, 3, 0}) {
    // Inductor needs `pkg_resources`.
    return {pytorch + "=cpu_mkl*", "numpy<2", "python=3.11", "setuptools<70"};
  }
  return {pytorch + "=cpu_mkl*", "numpy"};
}

Path folder_of_release(Release release) { return cache_folder() / "releases" / to_string(release); }

Path fetch(Release release) {
  const std::string version = to_string(release);
  if (release < kOldestRelease) {
    throw Error("--torch: {} is older than {}, the oldest supported release", version,
                to_string(kOldestRelease));
  }
  Path prefix = folder_of_release(release);
  const Path complete = prefix / ".complete";
  if (fs::exists(complete)) return prefix;
  const Descriptor lock = lock_file(prefix.string() + ".lock");
  if (fs::exists(complete)) return prefix;

  fmt::print(stderr, "atenfuzz: fetching PyTorch {} into {}\n", version, prefix.string());
  fs::remove_all(prefix);
  const std::string micromamba = environment_variable("MAMBA_EXE", "micromamba");
  std::vector<std::string> command = {micromamba,  "create",      "--yes",
                                      "--quiet",   "--prefix",    prefix,
                                      "--channel", "conda-forge", "--override-channels"};
  for (std::string& package : conda_packages(release)) command.push_back(std::move(package));
  const CommandResult result = run_command(command);
  if (!result.found) {
    throw Error(
        "fetching PyTorch {} needs micromamba (https://mamba.readthedocs.io); install it, or "
        "`pip install torch numpy`, or give --torch the path of an installation",
        version);
  }
  if (!result.succeeded) {
    throw Error("cannot fetch PyTorch {} from conda-forge:\n{}", version,
                last_lines(result.output));
  }
  write_atomically(complete, "");
  return prefix;
}

/// A program that is installed in an environment belongs to it, whether or not that is active.
std::array<Path, 2> default_pythons() {
  return {fs::read_symlink("/proc/self/exe").replace_filename("python3"), "python3"};
}

Installation default_installation() {
  for (const Path& python : default_pythons()) {
    if (const auto package = torch_package_of(python)) {
      fmt::print(stderr, "atenfuzz: using the PyTorch in {}\n", package->string());
      return installation_at(*package, python);
    }
  }
  fmt::print(stderr, "atenfuzz: python3 has no torch package, so PyTorch {} is used\n",
             to_string(kDefaultRelease));
  return installation_at(fetch(kDefaultRelease));
}

}  // namespace

Path cache_folder() {
  constexpr std::pair<const char*, const char*> kPlaces[] = {
      {"ATENFUZZ_CACHE", ""}, {"XDG_CACHE_HOME", "/atenfuzz"}, {"HOME", "/.cache/atenfuzz"}};
  for (const auto& [variable, below] : kPlaces) {
    const std::string folder = environment_variable(variable);
    if (!folder.empty()) return fs::absolute(folder + below);
  }
  throw Error("there is no home folder: set ATENFUZZ_CACHE to a folder for the cache");
}

bool is_fetched(const std::string& version) {
  const auto release = parse_release(version);
  return release && fs::exists(folder_of_release(*release) / ".complete");
}

bool python_has_torch() {
  return std::ranges::any_of(
      default_pythons(), [](const Path& python) { return torch_package_of(python).has_value(); });
}

Installation find_installation(const std::string& choice) {
  if (choice.empty()) {
    static const Installation installation = default_installation();
    return installation;
  }
  if (const auto release = parse_release(choice)) return installation_at(fetch(*release));
  if (fs::is_directory(choice)) return installation_at(choice);
  if (!fs::exists(choice)) {
    throw Error("--torch: '{}' is neither a release, such as {}, nor a path that exists", choice,
                to_string(kDefaultRelease));
  }
  if (Path(choice).filename().string().starts_with("python")) {
    if (const auto package = torch_package_of(fs::absolute(choice))) {
      return installation_at(*package, fs::absolute(choice));
    }
  }
  throw Error("--torch: {} is neither a folder nor a Python that has PyTorch", choice);
}

}  // namespace atenfuzz
