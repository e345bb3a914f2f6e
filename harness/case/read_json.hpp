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

/// How the case's arguments differ from the schema's, if they do and the case was written for
/// another release: a finding for its own, and any other case for the default one.
std::optional<std::string> change_of_signature(const Field& stored, const Schema& schema,
                                               Release release);

/// Whether the release has the overload, with the arguments that the case was written for.
bool fits_release(const Field& stored, const Catalog& catalog, Release release);

Case read_case(const Field& stored, const Catalog& catalog);

}  // namespace atenfuzz
