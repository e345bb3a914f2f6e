// What PyTorch leaves unspecified. Every exemption stands here, with its source.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace atenfuzz::reference {

enum class Exemption : std::uint8_t {
  // The value of an element.
  SignedOverflow,
  IntegerDivisionByZero,
  NegativeIntegerPower,
  ShiftCount,
  FloatToInteger,
  IntermediateOverflow,
  OverflowThreshold,
  OperandPrecision,
  EvaluationOrder,
  ComplexNonFinite,
  SignOfNan,
  // The validity or the result of a call.
  NonFiniteLinearAlgebra,
  ScalarOutOfRange,
  UndefinedForDType,
  UndocumentedPromotion,
  Deprecated,
  UnusedArgument,
  ForeachOperands,
  UndocumentedCall,
  UnsortedInput,
  // Writing to an argument.
  DestinationDType,
  OverlappingWrite,
  OutResize,
  BorrowedStorage,
  // For callers that compare two implementations of an operator.
  UnwrittenContents,
  RandomValues,
  TiedIndices,
  RepeatedIndices,
  PivotValues,
  RunningStatistics,
  OutsideDomain,
  AtAJump,
  NanInCases,
  UnknownAccuracy,
  AuxiliaryOutput,
  RoundedComparison,
  NanOrder,
  BrokenAssumption,
  IllConditioned,
  NotHermitian,
  SurroundingStorage,
  Reinterpretation,
  DeliberateCheck,
  PixelBoundary,
};

struct ExemptionInfo {
  Exemption exemption;
  std::string_view name;  // as counted in a run's summary
  std::string_view covers;
  std::string_view source;
  bool allows_crash = false;  // the documentation warns of one
};

/// Every exemption, in the order of the enumeration.
std::span<const ExemptionInfo> exemptions();

}  // namespace atenfuzz::reference
