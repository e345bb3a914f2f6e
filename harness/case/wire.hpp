// A quick binary encoding of cases and outcomes, between processes of one run. It is never stored.
#pragma once

#include <string>
#include <string_view>

#include "harness/case/case.hpp"
#include "harness/case/catalog.hpp"
#include "harness/case/observation.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {

/// A stray write of the target's can reach a worker's copy of a case, and the worker may live.
struct DamagedMessage : Error {
  DamagedMessage() : Error("a message between our processes is damaged") {}
};

/// Whether each value is of its parameter's type, and each tensor has the elements of its shape.
bool is_sound(const Case& test_case);

/// Equal cases have equal bytes, NaNs included. Replaces the contents of `bytes`, and reuses its
/// capacity.
void encode(const Case& test_case, std::string& bytes);
std::string encode(const Case& test_case);

/// Throws `DamagedMessage` unless the bytes are those of a sound case. Any that follow are ignored.
Case decode(std::string_view bytes, const Catalog& catalog);

std::string encode(const Observation& outcome);
Observation decode_outcome(std::string_view bytes);

/// Whether the bytes begin as a case of that overload does.
bool calls(std::string_view bytes, const Schema& schema);

}  // namespace atenfuzz
