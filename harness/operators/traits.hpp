// What we know of ATen's operators beyond their schemas. The table is in traits.cpp.
#pragma once

#include <bitset>
#include <cstdint>
#include <string_view>

namespace atenfuzz {

enum class Trait : std::uint8_t {
  Random,         // it draws random numbers, whatever its tags and parameters say
  Solver,         // it solves or factorises, so non-finite input may even crash it
  TakesMatrices,  // the rows of its 2-D input are no batch
  ChoosesBasis,   // another solver may give other signs, or another order
  SavesFactors,   // it returns the LU factors of its matrix or of the transpose, for its backward
  ReadsStrides,   // it is about a tensor's storage, and not just its values
  StridesAreDifferentiable,  // it reads strides, and has a derivative all the same
  ReadsStorage,              // it even sees the storage around its tensors' elements
  ReadsDevice,               // it reports where a tensor is
  LeavesUnwritten,           // it is defined to return memory that it has not written
  BreaksTies,                // it returns the index of any one of equal elements
  WritesByIndex,             // where an index is repeated, any of the writes may win
  TakesNumbers,              // Python lets a number stand for a tensor
  NeedsLayout,               // it has a check, written for that purpose, which refuses some layouts
  InfersOrViews,  // its caller chooses sizes that may not fit the strides, or be ambiguous

  WrapperChecksShapes,  // its public function refuses a target of another shape than the input's

  // What each element of its result depends on.
  Elementwise,  // the elements at that place. Old releases have no tag to say so.
  RowByRow,     // one row of a matrix, unless it works along the first dimension
  Batched,      // one item of a batch, which takes at least three dimensions

  // Gradients.
  OtherGradient,    // it is not meant to be the derivative
  TakesLogarithms,  // infinities are ordinary input to it, as the logarithms of zero
  EpsOfDType,       // its default `eps` depends on the dtype, so in float64 it is another function
  TakesHermitian,   // it is the derivative only along changes that keep the matrix Hermitian
  TakesTriangle,    // and only along those that keep its last tensor a triangular matrix

  // Views.
  ReshapesInPlace,  // its in-place form gives the tensor other strides, or other storage
  RefusesViews,     // its in-place form takes no view
  MayCopy,          // its schema says that it returns a view, and its docs that it may copy
  MayReturnInput,   // its schema says that it returns a new tensor, but by design it need not

  // Sparse, quantized and nested tensors.
  Converts,              // it gives the same values as a sparse tensor
  MakesSpecialTensor,    // it makes a quantized or a nested one
  TrustsIndices,         // it makes a sparse one, and by its docs checks nothing
  ReadsStructure,        // it is about the elements that are stored, so a dense tensor may differ
  KeepsQuantizedValues,  // it only moves or compares elements, so nothing is rounded

  // So many of its last outputs are scratch space, which only its backward reads.
  OneWorkspace,
  TwoWorkspaces,
  ThreeWorkspaces,
  FourWorkspaces,
  Attention,  // all but the first two are the state of dropout, unwritten if there is none

  // No search calls these.
  DoesInputOutput,
  NeedsOtherBackend,
  TakesPointer,
  NeedsMode,
};

using Traits = std::bitset<64>;

/// `name` has no namespace and no overload. An in-place form has the traits of its operator.
Traits traits_of(std::string_view name);

/// A name for the kernel that the operator shares with its siblings, or else its own name.
std::string_view kernel_of(std::string_view name);

}  // namespace atenfuzz
