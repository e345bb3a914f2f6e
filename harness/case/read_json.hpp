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

Value read_value(const Field& field, const Type& type);

/// A case, or any object with a `case` member, is at `document`: this gives the case.
Field case_in(const Field& document);

/// The overload that the case calls, or null if the catalog lacks it.
const Schema* schema_of(const Field& stored, const Catalog& catalog);

Case read_case(const Field& stored, const Catalog& catalog);

}  // namespace atenfuzz
