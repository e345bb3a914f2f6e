// Reads cases from JSON, in the format of docs/cases.md. The schema's types decide how.
#pragma once

#include <string>

#include "harness/case/case.hpp"
#include "harness/case/catalog.hpp"
#include "harness/case/release.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

/// Takes `float32`, `torch.float32`, `Float32` and `float`.
DType read_dtype(const Field& field);

Number read_element(const Field& field, DType dtype);
Shape read_sizes(const Field& field);
Value read_value(const Field& field, const Type& type);
/// A tensor, a number, None, or words for anything else.
Value read_output_value(const Field& field);

/// A case, or any object with a `case` member, is at `document`: this gives the case.
Field case_in(const Field& document);

/// An overload that the case calls and the catalog lacks, if there is one.
std::optional<std::string> missing_operator(const Field& stored, const Catalog& catalog);

Case read_case(const Field& stored, const Catalog& catalog);
/// It stays a program if it has one call, and keeps the inputs that no call uses.
Case read_case_as_written(const Field& stored, const Catalog& catalog);

}  // namespace atenfuzz
