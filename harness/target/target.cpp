#include "harness/target/target.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/support/error.hpp"
#include "harness/support/text.hpp"
#include "harness/target/libtorch/libtorch.hpp"
#include "harness/target/peer/peer.hpp"
#include "harness/target/python/python.hpp"

namespace atenfuzz {
namespace {

struct TargetKind {
  std::string_view name;  // with a colon if something follows it
  std::unique_ptr<Peer> (*start)(const TargetOptions&);
  bool mirrors_eager = false;
};

/// The one that takes a command comes last.
constexpr TargetKind kTargets[] = {
    {"libtorch", start_libtorch},   {"python", start_python},     {"refs", start_python, true},
    {"decomp", start_python, true}, {"meta", start_python, true}, {"exec:", start_command},
};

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
  for (const TargetKind& kind : kTargets) {
    if (kind.name.ends_with(':') ? target.starts_with(kind.name) : target == kind.name) return kind;
  }
  throw Error("{}: '{}' is not one of {}{}", option, target, list_targets(),
              did_you_mean(target, target_names()));
}

}  // namespace

std::string list_targets() { return fmt::format("{}COMMAND", fmt::join(target_names(), ", ")); }

std::string kind_of(const TargetInfo& target) {
  return target.name.substr(0, target.name.find(':'));
}

std::string label_of(const TargetInfo& target) {
  return target.name.starts_with("exec:")
             ? target.name
             : fmt::format("{} {}", target.name, to_string(target.release));
}

std::unique_ptr<Target> open_target(TargetOptions options) {
  const TargetKind& kind = resolve(options, "--target");
  for (const Path& library : options.libraries) {
    if (is_python_file(library) && kind.start != start_python) {
      throw Error("--load: {} is Python, which needs --target python", library.string());
    }
  }
  if (kind.start == start_libtorch) return open_libtorch(options);
  // The peer comes first, so that its processes are not forks of one that holds LibTorch.
  std::unique_ptr<Peer> peer = kind.start(options);
  std::erase_if(options.libraries, is_python_file);
  options.device = "cpu";
  return as_target(std::move(peer), open_libtorch(options), kind.mirrors_eager);
}

std::unique_ptr<Implementation> open_second(TargetOptions options, const std::string& against) {
  if (!resolve(options, "--target").mirrors_eager && against.empty()) return nullptr;
  const bool needs_python = std::ranges::any_of(options.libraries, is_python_file);
  options.target = !against.empty() ? against : needs_python ? "python" : "libtorch";
  const std::string own_torch = options.torch;
  const TargetKind& kind = resolve(options, "--against");
  // A compiled library fits one installation only.
  std::erase_if(options.libraries, [&](const Path& library) {
    return is_python_file(library) ? kind.start != start_python : options.torch != own_torch;
  });
  return kind.start(options);
}

}  // namespace atenfuzz
