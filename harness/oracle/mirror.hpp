// What the `against` oracle asks of a target that mirrors eager: `decomp`, `refs` or `meta`.
#pragma once

#include <string>

#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/symptom.hpp"

namespace atenfuzz {

extern const Symptom kMissingCheck, kOtherStrides;

inline constexpr CallOptions kOnSecond{.on_second = true};

/// Those that place any element, and zero for the others. Nothing if it has none to tell.
std::optional<Strides> significant_strides(const ObservedTensor& observed);

/// Whether the two disagree only because the side that has no values cannot do otherwise.
bool needs_values(Trial& trial, const Observation& second);

/// `decomp`, `refs` and `meta` need not fail with an internal error where eager does, nor know that
/// this machine has no memory to pin.
bool is_eager_only_failure(const Failure& failure);

/// An operator that says it does not support complex numbers or bools has a check for them, and no
/// gap in its kernels. So its mirror needs that check too, and must not run into another's.
void take_check_for_rejection(Observation& observed);

/// For a finding of `meta`, by the `function` of its outcome, which transforms/meta.py sets.
std::string which_of_meta(std::string_view function);

/// A decomposition or a meta kernel that lacks one of eager's checks may still fail, further on and
/// for no stated reason.
void check_rejection(Trial& trial, const Equivalent& equivalent);

/// Under `meta` a call is rejected if fake tensors or the meta kernel refuse it. Where eager
/// refuses it too, the other of the two may still lack the check.
void check_other_of_meta(Trial& trial, const Equivalent& equivalent);

/// A compiler lays out its buffers by the strides that fake tensors predict.
void check_predicted_strides(Trial& trial, const Equivalent& equivalent);

}  // namespace atenfuzz
