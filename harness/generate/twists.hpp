// The edits that make a stress case of a valid call. An operand is a tensor that holds data, and no
// indices, sizes or mask. Where a twist takes one operand, each has its turn.
#pragma once

#include <vector>

#include "harness/generate/edit.hpp"

namespace atenfuzz::twist {

/// Those that have elements, and a dtype with arithmetic.
std::vector<Tensor*> operands_of(Call& call);
/// Those of them that are floating or complex.
std::vector<Tensor*> inexact_operands(Call& call);

// ---- Of values, in value_twists.cpp

/// NaNs, infinities and zeros, or values near the limits of the dtype. They repeat with a short
/// period, so that a vector loop and its scalar tail get the same ones.
bool specials_in_body_and_tail(Call& call, Draft& draft);
bool limits_in_body_and_tail(Call& call, Draft& draft);
/// One such value throughout one operand, or throughout each.
bool all_special(Call& call, Draft& draft);
bool all_at_a_limit(Call& call, Draft& draft);
/// A single one among ordinary values, which a maximum or a comparison may drop.
bool one_special(Call& call, Draft& draft);
/// A spread so small beside the mean that a sum of squares cancels.
bool large_mean(Call& call, Draft& draft);
/// One operand is huge and the others are tiny, or the reverse.
bool far_magnitudes(Call& call, Draft& draft);
bool constant(Call& call, Draft& draft);
/// Many terms of one sign, along the dim that is reduced.
bool long_sum(Call& call, Draft& draft);
/// Every index names one place, and the operands are zeros and ones, whose sum is exact.
bool one_destination(Call& call, Draft& draft);
/// Where a derivative's formula may divide by zero.
bool exact_zeros(Call& call, Draft& draft);
bool singular_matrices(Call& call, Draft& draft);
bool equal_operands(Call& call, Draft& draft);
/// Elements that equal the call's numbers, where `<` and `<=` differ.
bool on_thresholds(Call& call, Draft& draft);
/// A number such as `beta` is zero, and an operand that it may cancel has special values.
bool zero_factor(Call& call, Draft& draft);
/// A row or all of a mask is false, true or -inf. With no mask, an operand's is -inf.
bool mask_out(Call& call, Draft& draft);

// ---- Of everything else, in form_twists.cpp

/// A backward has a path for each subset of its inputs.
bool one_gradient(Call& call, Draft& draft);
/// As `unfold` and `as_strided` give, of indices too.
bool overlapping_strides(Call& call, Draft& draft);
/// Of every image. Some have a size of one, and so are contiguous in both formats.
bool channels_last(Call& call, Draft& draft);
bool real_among_complex(Call& call, Draft& draft);
/// One operand has another floating dtype than the rest.
bool other_precision(Call& call, Draft& draft);
/// One operand holds neighbouring integers, past the range or the precision of some floating dtype.
bool integers_among_floats(Call& call, Draft& draft);
/// It promotes operands of a lower kind, and not those of its own.
bool zero_dim_float(Call& call, Draft& draft);
bool fractional_scalars(Call& call, Draft& draft);
/// A real option, such as an `eps` or a norm's limit, has a value that is allowed and seldom used.
bool unusual_option(Call& call, Draft& draft);
/// An integer operand is just outside the range of the tensors' dtype.
bool scalar_out_of_range(Call& call, Draft& draft);
/// Every integer option of a call with no tensors is multiplied by one large number.
bool scaled_integers(Call& call, Draft& draft);
/// One operand of several has a single element, in as many dimensions as before.
bool single_element_operand(Call& call, Draft& draft);
/// An optional tensor, such as a bias, has the wrong length.
bool misfit_option(Call& call, Draft& draft);
/// An `output_size` of one, or far above the input's.
bool unusual_output_size(Call& call, Draft& draft);

}  // namespace atenfuzz::twist
