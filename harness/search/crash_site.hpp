// Names the place of a crash, in a way that holds across runs, machines and builds.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "harness/execute/sandbox/symbolizer.hpp"

namespace atenfuzz {

/// A function's name without its return type, template arguments, parameters, lambdas, or anonymous
/// and CPU-capability namespaces.
std::string plain_name(std::string_view function);

/// The frames inside the call, without those of the harness that made it.
std::span<const Frame> targets_part(std::span<const Frame> stack);

inline constexpr std::string_view kNoSite = "an unnamed function";

/// The innermost frame that says whose fault it is, or `kNoSite`.
std::string crash_site(std::span<const Frame> stack);

/// Of a stack that passes through `view` or `reshape`: the function that called that.
std::string caller_of_view(std::span<const Frame> stack);

}  // namespace atenfuzz
