// The reference implementation of PyTorch's operators: its public interface.
//
//   const auto add = find_overload(signature, Backend::Cpu);
//   const Answer answer = add(arguments, Release{2, 14, 1});
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reference_impl/core/answer.hpp"
#include "reference_impl/core/release.hpp"
#include "reference_impl/core/value.hpp"

namespace atenfuzz::reference {

enum class Backend : std::uint8_t { Cpu, Cuda };

/// Why the backend cannot run in this build or on this machine, if it cannot. Asking about CUDA
/// initialises it, after which a forked child cannot use it.
std::optional<std::string> why_unavailable(Backend backend);

struct Parameter {
  std::string name;
  std::string type;     // as in the operator's schema, without alias marks or a list's length
  bool is_out = false;  // keyword-only and written to
};

/// An overload's name and parameters, as in its schema.
struct Signature {
  std::string name;  // without namespace or overload: `add`, `add_`, `_foreach_add`
  std::vector<Parameter> parameters;
};

/// Answers a call, given one argument for each parameter with the defaults filled in. It throws
/// only if the backend fails.
using Overload = std::function<Answer(std::span<const Value> arguments, Release release)>;

/// The reference for an overload, or an empty function if there is none. Finding one does not
/// initialise the backend.
Overload find_overload(const Signature& signature, Backend backend);

/// The operator that a name is a form or an alias of: `mul` for `_foreach_mul_` and `multiply`.
std::string base_operator(std::string_view name);

}  // namespace atenfuzz::reference
