// One step of a recurrent network, as torch.nn.RNN, GRU and LSTM define it.
#pragma once

#include <cstdint>

#include "reference_impl/ops/normalization/workspace.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

enum class Recurrence : std::uint8_t { Tanh, Relu, Gru, Lstm };

inline std::int64_t gates_of(Recurrence kind) {
  return kind == Recurrence::Lstm ? 4 : kind == Recurrence::Gru ? 3 : 1;
}

/// The argument `hx`: the hidden state, and for an LSTM the cell state too.
struct InitialStates : Tensors {};

template <>
struct Reader<InitialStates> {
  static constexpr std::string_view kTypes = "Tensor|Tensor[]";
  static constexpr bool kIsOptional = false;
  static InitialStates read(const Value& value) { return {Reader<Tensors>::read(value)}; }
};

/// x ↦ x · weightᵀ + bias.
class DenseLayer {
 public:
  DenseLayer(Workspace& work, const Tensor& weight, const OptionalTensor& bias);

  Staged apply(Workspace& work, const Staged& x, std::int64_t rows) const;

 private:
  std::int64_t outputs_;
  std::int64_t inputs_;
  Staged weight_;
  Staged bias_;
};

/// Each has a row for each sequence of the batch. Only an LSTM has the second.
struct RecurrentState {
  Staged hidden;
  Staged cell;
};

/// The state after a step. The input's and the hidden state's shares of the gates have a row of
/// `gates_of(kind) * width` for each of `rows`.
RecurrentState next_state(Workspace& work, Recurrence kind, const RecurrentState& state,
                          const Staged& from_input, const Staged& from_hidden, std::int64_t rows,
                          std::int64_t width);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
