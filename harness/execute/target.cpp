#include "harness/execute/target.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "harness/execute/libtorch/installation.hpp"
#include "harness/execute/libtorch/libtorch.hpp"
#include "harness/execute/peer/peer.hpp"
#include "harness/execute/peer/python.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

/// Where calls run.
enum class Executor : std::uint8_t { LibTorch, Python, Command };

/// What a target is held to by default.
enum class HeldTo : std::uint8_t {
  Oracles,
  EagerCalls,     // each call does as its installation's does
  EagerPrograms,  // a whole program does
};

/// An executor, and a transform. In Python that is the module which has the target's name.
struct TargetKind {
  std::string_view name;  // with a colon if something follows it
  Executor executor;
  HeldTo held_to = HeldTo::Oracles;

  bool mirrors_eager() const { return held_to != HeldTo::Oracles; }
  std::unique_ptr<Peer> start(const TargetOptions& options) const {
    if (executor == Executor::Python) return start_python(options, name);
    return executor == Executor::LibTorch ? start_libtorch(options) : start_command(options);
  }
};

constexpr TargetKind kTargets[] = {
    {"libtorch", Executor::LibTorch},
    {"libtorch:default", Executor::LibTorch},
    {"libtorch:avx2", Executor::LibTorch},
    {"python", Executor::Python},
    {"refs", Executor::Python, HeldTo::EagerCalls},
    {"decomp", Executor::Python, HeldTo::EagerCalls},
    {"decomp:inductor", Executor::Python, HeldTo::EagerCalls},
    {"meta", Executor::Python, HeldTo::EagerCalls},
    {"compile", Executor::Python, HeldTo::EagerPrograms},
    {"compile:", Executor::Python, HeldTo::EagerPrograms},
    {"export", Executor::Python, HeldTo::EagerPrograms},
    {"onnx", Executor::Python, HeldTo::EagerPrograms},
    {"exec:", Executor::Command},
};

const TargetKind* kind_named(std::string_view name) {
  const auto* found = std::ranges::find_if(kTargets, [&](const TargetKind& kind) {
    return kind.name.ends_with(':') ? name.starts_with(kind.name) : name == kind.name;
  });
  return found != std::end(kTargets) ? found : nullptr;
}

HeldTo held_to_by_default(std::string_view name) {
  const TargetKind* kind = kind_named(name.substr(0, name.find('@')));
  return kind != nullptr ? kind->held_to : HeldTo::Oracles;
}

std::vector<std::string_view> target_names() {
  std::vector<std::string_view> names;
  for (const TargetKind& kind : kTargets) names.push_back(kind.name);
  return names;
}

/// Moves what follows `@` to `options.torch`. A command may have an `@` of its own.
const TargetKind& resolve(TargetOptions& options, std::string_view option) {
  std::string& target = options.target;
  const bool is_command = target.starts_with("exec:");
  const std::size_t at = is_command ? target.rfind('@') : target.find('@');
  if (at != std::string::npos && (!is_command || parse_release(target.substr(at + 1)))) {
    options.torch = target.substr(at + 1);
    target.erase(at);
  }
  if (!is_command) options.time_to_start.reset();  // the others are ours, and may have to compile
  if (is_one_of(target, {"compile:inductor", "compile:"})) target = "compile";
  if (const TargetKind* kind = kind_named(target)) return *kind;
  throw Error("{}: '{}' is not one of {}{}", option, target, list_targets(),
              did_you_mean(target, target_names()));
}

void require_python_for(std::span<const Path> libraries, const TargetKind& kind,
                        std::string_view load_option, std::string_view target_option) {
  const auto file = std::ranges::find_if(libraries, is_python_code);
  if (file == libraries.end() || kind.executor == Executor::Python) return;
  throw Error("{}: {} is Python, which needs {} python", load_option, file->string(),
              target_option);
}

/// Those that the user gave the second implementation, or else those of the target that suit it.
std::vector<Path> libraries_of_second(const TargetOptions& target, const TargetOptions& second,
                                      const TargetKind& kind,
                                      const std::optional<std::vector<Path>>& given) {
  if (target.libraries.empty()) return given.value_or(target.libraries);
  const bool is_same_installation =
      find_installation(target.torch).libraries == find_installation(second.torch).libraries;
  // With the same libraries too, such a pair would be one implementation, and always agree.
  if (is_same_installation && second.target == target.target) {
    if (!given && target.libraries.size() == 1) return {};
    if (!given || std::ranges::equal(*given, target.libraries, {}, real_file, real_file)) {
      throw Error(
          "--target and --against are both '{}', so with the same files they would compare one "
          "side with itself. Give the second its own with --against-load FILE, or none with "
          "--against-load none",
          target.target);
    }
  }
  if (given) return *given;
  // A compiled library fits one installation only.
  std::vector<Path> libraries = target.libraries;
  std::erase_if(libraries, [&](const Path& library) {
    return is_python_code(library) ? kind.executor != Executor::Python : !is_same_installation;
  });
  return libraries;
}

}  // namespace

bool mirrors_eager(std::string_view name) { return held_to_by_default(name) != HeldTo::Oracles; }

bool compiles(std::string_view name) { return held_to_by_default(name) == HeldTo::EagerPrograms; }

std::string installation_path_in(const std::string& name) {
  if (name.empty()) return "";
  TargetOptions options{.target = name};
  resolve(options, "--against");
  if (options.torch.empty() || parse_release(options.torch)) return "";
  return std::filesystem::absolute(options.torch);
}

std::string capability_in(std::string_view name) {
  constexpr std::string_view kPrefix = "libtorch:";
  return name.starts_with(kPrefix) ? std::string(name.substr(kPrefix.size())) : "";
}

std::string list_targets() {
  std::vector<std::string> names;
  for (const auto& [name, executor, held_to] : kTargets) {
    const std::string_view rest = executor == Executor::Command ? "COMMAND" : "BACKEND";
    names.push_back(fmt::format("{}{}", name, name.ends_with(':') ? rest : ""));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string kind_of(const TargetInfo& target) {
  return target.name.starts_with("exec:") ? "exec" : target.name;
}

std::string label_of(const TargetInfo& target) {
  return target.name.starts_with("exec:")
             ? target.name
             : fmt::format("{} {}", target.name, to_string(target.release));
}

std::unique_ptr<Target> open_target(TargetOptions options) {
  const TargetKind& kind = resolve(options, "--target");
  require_python_for(options.libraries, kind, "--load", "--target");
  if (const std::string capability = capability_in(options.target); !capability.empty()) {
    throw Error("--target: '{}' is for --against; set ATEN_CPU_CAPABILITY={} instead",
                options.target, capability);
  }
  if (kind.executor == Executor::LibTorch) return open_libtorch(options);
  // The peer comes first, so that its processes are not forks of one that holds LibTorch.
  std::unique_ptr<Peer> peer = kind.start(options);
  std::erase_if(options.libraries, is_python_code);
  options.device = "cpu";
  return as_target(std::move(peer), open_libtorch(options), kind.mirrors_eager());
}

std::unique_ptr<Implementation> open_second(TargetOptions options, const SecondOptions& second) {
  if (!resolve(options, "--target").mirrors_eager() && second.name.empty()) {
    if (second.libraries && !second.libraries->empty())
      throw Error("--against-load needs --against");
    return nullptr;
  }
  const TargetOptions target = options;
  const bool needs_python =
      std::ranges::any_of(second.libraries.value_or(target.libraries), is_python_code);
  options.target = !second.name.empty() ? second.name : needs_python ? "python" : "libtorch";
  const TargetKind& kind = resolve(options, "--against");
  if (kind.held_to == HeldTo::EagerPrograms)
    throw Error("--against: '{}' can only be the --target", options.target);
  if (compiles(target.target) && (kind.mirrors_eager() || kind.executor == Executor::Command))
    throw Error("--against: '{}' is compared only with libtorch or python", target.target);
  options.libraries = libraries_of_second(target, options, kind, second.libraries);
  require_python_for(options.libraries, kind, "--against-load", "--against");
  return kind.start(options);
}

}  // namespace atenfuzz
