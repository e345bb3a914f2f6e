#include "harness/target/target.hpp"

#include <fmt/ranges.h>

#include "harness/support/error.hpp"
#include "harness/support/text.hpp"
#include "harness/target/libtorch/libtorch.hpp"

namespace atenfuzz {
namespace {

struct TargetKind {
  std::string_view name;
  std::unique_ptr<Target> (*open)(const TargetOptions&);
};

constexpr TargetKind kTargets[] = {
    {"libtorch", open_libtorch},
};

}  // namespace

std::unique_ptr<Target> open_target(TargetOptions options) {
  const std::size_t at = options.target.find('@');
  const std::string name = options.target.substr(0, at);
  if (at != std::string::npos) options.torch = options.target.substr(at + 1);
  std::vector<std::string_view> names;
  for (const TargetKind& kind : kTargets) {
    if (kind.name == name) return kind.open(options);
    names.push_back(kind.name);
  }
  throw Error("--target: '{}' is not one of {}{}", name, fmt::join(names, ", "),
              did_you_mean(name, names));
}

}  // namespace atenfuzz
