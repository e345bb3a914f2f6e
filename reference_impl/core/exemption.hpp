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
  NanOrder,
  AtAJump,
  PixelBoundary,
  OutsideDomain,
  UnknownAccuracy,
  // The validity or the result of a call.
  NonFiniteLinearAlgebra,
  PivotValues,
  IllConditioned,
  NotHermitian,
  ScalarOutOfRange,
  UndefinedForDType,
  UndocumentedPromotion,
  Deprecated,
  UnusedArgument,
  ForeachOperands,
  UndocumentedCall,
  DeliberateCheck,
  UnsortedInput,
  BrokenAssumption,
  SurroundingStorage,
  Reinterpretation,
  // Writing to an argument.
  DestinationDType,
  OverlappingWrite,
  OutResize,
  BorrowedStorage,
  // What the arguments do not determine.
  UnwrittenContents,
  RandomValues,
  TiedIndices,
  RepeatedIndices,
  AuxiliaryOutput,
  RunningStatistics,
  UnstoredZeros,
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
