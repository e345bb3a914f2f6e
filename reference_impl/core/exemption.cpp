#include "reference_impl/core/exemption.hpp"

#include <array>

namespace atenfuzz::reference {
namespace {

constexpr std::string_view kSilent = "The documentation does not say.";

constexpr auto kExemptions = std::to_array<ExemptionInfo>({
    {Exemption::SignedOverflow, "signed-overflow",
     "An integer result that its signed dtype cannot hold.",
     "The documentation does not say, and C++ leaves it undefined."},
    {Exemption::IntegerDivisionByZero, "integer-division-by-zero",
     "An integer quotient or remainder with a zero divisor. The call may be rejected.",
     "torch.fmod: an error on the CPU, and any value on a GPU."},
    {Exemption::NegativeIntegerPower, "negative-integer-power",
     "An integer raised to a negative element of an integer tensor. The call may be rejected.",
     "The documentation does not say, and the result is not an integer."},
    {Exemption::ShiftCount, "shift-count", "A shift by a negative count, or by the width or more.",
     "The documentation does not say, and C++ leaves it undefined."},
    {Exemption::FloatToInteger, "float-to-integer",
     "A NaN, an infinity or a float that is out of range, cast to an integer.",
     "Tensor.to: such a cast follows C++, where it is undefined."},
    {Exemption::IntermediateOverflow, "intermediate-overflow",
     "A result of which a partial sum or product, in some order, leaves the range of the dtype "
     "that holds it.",
     "Numerical accuracy, Extremal values."},
    {Exemption::OverflowThreshold, "overflow-threshold",
     "A result within its error bound of the largest finite number, which may round to infinity.",
     "Numerical accuracy: results are not bitwise reproducible."},
    {Exemption::OperandPrecision, "operand-precision",
     "A result that jumps when an operand is first converted to the dtype of the computation.",
     "Tensor attributes: promotion does not inspect values. The precision in which a scalar is "
     "held is not stated."},
    {Exemption::EvaluationOrder, "evaluation-order",
     "A result for which algebraically equal formulas differ in an infinity or a NaN.",
     "Numerical accuracy: mathematically identical computations may differ."},
    {Exemption::ComplexNonFinite, "complex-non-finite",
     "A complex product, quotient or function of an infinity or a NaN, or at a pole, unless its "
     "sources agree on it.",
     "The documentation does not say, and C99's Annex G, the array API standard and NumPy differ."},
    {Exemption::SignOfNan, "sign-of-nan", "The sign bit of a NaN, as signbit and copysign read it.",
     "IEEE 754 does not interpret it, and a conversion may change it."},
    {Exemption::NanOrder, "nan-order",
     "A derivative at a NaN, or a number that is compared with a limit that is a NaN.",
     "Autograd mechanics: where a function is not defined, its gradient is arbitrary. Of such "
     "limits the documentation does not say."},
    {Exemption::AtAJump, "at-a-jump",
     "A function, a derivative or a comparison at a point where it jumps, or within rounding of "
     "one.",
     "Numerical accuracy, and Autograd mechanics, Gradients for non-differentiable functions."},
    {Exemption::PixelBoundary, "pixel-boundary",
     "A sample whose coordinate is rounded so that it may fall in either of two pixels.",
     "Numerical accuracy: results are not bitwise reproducible."},
    {Exemption::OutsideDomain, "outside-domain",
     "A function at a point for which its documentation gives no value.",
     "torch.special.multigammaln and torch.polar call it undefined. The rest do not say."},
    {Exemption::UnknownAccuracy, "unknown-accuracy",
     "A special function whose order or parameter is so large that no bound is known.",
     "torch.special promises no accuracy, and the usual algorithms state theirs for moderate "
     "arguments."},
    {Exemption::NonFiniteLinearAlgebra, "non-finite-linear-algebra",
     "A factorisation of a matrix that holds an infinity or a NaN.",
     "Numerical accuracy, Linear algebra: a backend may return anything, raise or crash.", true},
    {Exemption::PivotValues, "pivot-values",
     "A pivot that names no row of its matrix, or a block of two rows that no LDL factorisation "
     "has.",
     "torch.linalg.lu_solve and ldl_solve take the pivots of a factorisation, and LAPACK trusts "
     "them.",
     true},
    {Exemption::IllConditioned, "ill-conditioned",
     "A matrix that rounding could make singular or indefinite. The call may be rejected.",
     "Numerical accuracy, Extremal values in linalg."},
    {Exemption::NotHermitian, "not-hermitian",
     "A matrix that is not Hermitian, where one is assumed and no triangle is named.",
     "torch.linalg.cholesky is defined for Hermitian matrices, and does not say what it reads."},
    {Exemption::ScalarOutOfRange, "scalar-out-of-range",
     "A Python number that the type it is converted to cannot hold. The call may be rejected.",
     "c10::checked_convert refuses one, but only some operators use it. c10::SymInt reserves the "
     "integers below -2^62."},
    {Exemption::UndefinedForDType, "undefined-for-dtype",
     "An operator on a dtype for which it has no stated meaning, such as an order of complex "
     "numbers.",
     kSilent},
    {Exemption::UndocumentedPromotion, "undocumented-promotion",
     "Mixed dtypes, for an operator or a release that does not promise type promotion.", kSilent},
    {Exemption::Deprecated, "deprecated", "A form of a call that PyTorch has said it will drop.",
     "The warning that the call prints."},
    {Exemption::UnusedArgument, "unused-argument",
     "An argument that would be invalid if it were used, on which no part of the result depends.",
     kSilent},
    {Exemption::ForeachOperands, "foreach-operands",
     "A _foreach_ call whose corresponding tensors differ in shape or dtype. It may be rejected.",
     kSilent},
    {Exemption::UndocumentedCall, "undocumented-call",
     "A call that no document, check or test says is valid or invalid. It may be rejected.",
     kSilent},
    {Exemption::DeliberateCheck, "deliberate-check",
     "A call that has an answer by the mathematics, but that PyTorch means to refuse. It may be "
     "rejected.",
     "A check written for that very condition, as in ATen's Pool.h, UpSample.h and "
     "im2col_shape_check.h."},
    {Exemption::UnsortedInput, "unsorted-input", "A search in a sequence that is not sorted.",
     "torch.searchsorted and torch.bucketize: the result is undefined."},
    {Exemption::BrokenAssumption, "broken-assumption",
     "An argument that lacks a property which the caller vouched for, such as unique elements "
     "or indices in range.",
     "torch.isin's assume_unique, and the _unsafe_ operators of native_functions.yaml."},
    {Exemption::SurroundingStorage, "surrounding-storage",
     "A view of storage that may lie outside the argument's elements. The call may be rejected.",
     "torch.as_strided: the view is of the storage, and must stay within it."},
    {Exemption::Reinterpretation, "reinterpretation",
     "A view as another dtype, which is refused for a lazy conjugate or an unaligned offset.",
     "The checks of view_as_real and view_as_complex, on state that the reference is not given."},
    {Exemption::DestinationDType, "destination-dtype",
     "An out= or in-place destination whose dtype is not the result's.",
     "Tensor attributes promises a cast for arithmetic alone."},
    {Exemption::OverlappingWrite, "overlapping-write",
     "A destination whose elements share memory with each other or with another argument.",
     "Tensor.expand and torch.as_strided: the result of such a write is undefined."},
    {Exemption::OutResize, "out-resize",
     "An out= tensor that has elements and the wrong shape. The call may be rejected.",
     "The warning of resize_output, which deprecates resizing it. torch.searchsorted and "
     "torch.bucketize require the right size."},
    {Exemption::BorrowedStorage, "borrowed-storage",
     "An out= tensor that must grow, on storage that it does not own. The call may be rejected.",
     "torch.from_numpy: the tensor is not resizable."},
    {Exemption::UnwrittenContents, "unwritten-contents",
     "The elements of a new empty tensor, and those that resize_ adds.",
     "torch.empty and Tensor.resize_: the memory is not initialised."},
    {Exemption::RandomValues, "random-values", "The values that a random operator draws.",
     "Reproducibility: a seed fixes them only for the same sequence of calls on one platform."},
    {Exemption::TiedIndices, "tied-indices",
     "Which of several equal elements an index points at, and the order of an unsorted topk.",
     "torch.sort, torch.topk, torch.median, torch.kthvalue and torch.mode."},
    {Exemption::RepeatedIndices, "repeated-indices",
     "Which of several values that are written to one place stays there.",
     "Tensor.scatter_, Tensor.put_, Tensor.index_put_ and Tensor.index_copy_."},
    {Exemption::AuxiliaryOutput, "auxiliary-output",
     "An output that the call did not ask for, or that only a backward operator reads. Its "
     "dtype and shape are open too.",
     "torch.unique and torch.nn.functional.embedding_bag drop these outputs unseen."},
    {Exemption::RunningStatistics, "running-statistics",
     "A write to running_mean or running_var, which some schemas do not declare.",
     "torch.nn.BatchNorm1d says that they are updated, and torch::utils::SchemaInfo counts them as "
     "mutable."},
    {Exemption::UnstoredZeros, "unstored-zeros",
     "A zero that a sparse tensor does not store, where a stored one would give NaN or infinity.",
     "torch.sparse applies its operators to the specified elements alone, and takes the others for "
     "zeros in the result too."},
});

}  // namespace

std::span<const ExemptionInfo> exemptions() { return kExemptions; }

}  // namespace atenfuzz::reference
