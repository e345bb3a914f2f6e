// lstm_cell, gru_cell, rnn_tanh_cell and rnn_relu_cell.
#include "reference_impl/ops/recurrent/cell.hpp"

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/normalization/inexact.hpp"
#include "reference_impl/ops/pointwise/formula.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

DenseLayer::DenseLayer(Workspace& work, const Tensor& weight, const OptionalTensor& bias)
    : outputs_(weight.shape[0]),
      inputs_(weight.shape[1]),
      weight_(work.read(weight)),
      bias_(work.read(bias, Shape{outputs_}, 0)) {}

Staged DenseLayer::apply(Workspace& work, const Staged& x, std::int64_t rows) const {
  const DenseLayer layer = *this;
  const DType dtype = work.dtype();
  return work.map(
      rows * outputs_,
      ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t row = i / layer.outputs_ * layer.inputs_;
        const std::int64_t unit = i % layer.outputs_;
        Sum sum(dtype);
        sum.include(layer.bias_[unit]);
        for (std::int64_t k = 0; k < layer.inputs_; ++k) {
          sum.include(x[row + k] * layer.weight_[(unit * layer.inputs_) + k]);
        }
        return sum.result();
      },
      inputs_);
}

namespace {

/// The gates of each hidden unit, before their activation.
struct Gates {
  Staged from_input;
  Staged from_hidden;
  std::int64_t count;
  std::int64_t width;

  ATENFUZZ_HOST_DEVICE std::int64_t position(std::int64_t unit, int gate) const {
    return (((unit / width * count) + gate) * width) + (unit % width);
  }
  ATENFUZZ_HOST_DEVICE Element operator()(std::int64_t unit, int gate) const {
    return from_input[position(unit, gate)] + from_hidden[position(unit, gate)];
  }
};

ATENFUZZ_HOST_DEVICE Element gated_recurrent_unit(const Gates& gates, std::int64_t unit,
                                                  const Element& old) {
  const Element reset = sigmoid_of(gates(unit, 0));
  const Element update = sigmoid_of(gates(unit, 1));
  const std::int64_t at = gates.position(unit, 2);
  const Element fresh = tanh_of(gates.from_input[at] + (reset * gates.from_hidden[at]));
  return either(((1 - update) * fresh) + (update * old), fresh + (update * (old - fresh)));
}

Outputs step_cell(Call& call, Recurrence kind, const Tensor& input, const Tensors& hx,
                  const Tensor& w_ih, const Tensor& w_hh, const OptionalTensor& b_ih,
                  const OptionalTensor& b_hh) {
  require(hx.size() == (kind == Recurrence::Lstm ? 2 : 1), "hx has the wrong number of states");
  presume(input.rank() == 2 && w_ih.rank() == 2 && w_hh.rank() == 2 && hx.front().rank() == 2 &&
          hx.back().rank() == 2);
  const std::int64_t batch = input.shape[0];
  const std::int64_t width = w_hh.shape[1];
  const Shape shape{batch, width};
  require(input.shape[1] == w_ih.shape[1], "the input's features do not fit its weight");
  require(hx.front().shape == shape && hx.back().shape == shape,
          "a state does not fit the batch or its weight");
  const Shape gates{gates_of(kind) * width};
  presume(w_ih.shape[0] == gates[0] && w_hh.shape[0] == gates[0] &&
          (!b_ih || b_ih->shape == gates) && (!b_hh || b_hh->shape == gates));

  Workspace work(call, floating_dtype(input, hx.front(), hx.back(), w_ih, w_hh, b_ih, b_hh));
  const RecurrentState old{work.read(hx.front()), work.read(hx.back())};
  const Staged from_input = DenseLayer(work, w_ih, b_ih).apply(work, work.read(input), batch);
  const Staged from_hidden = DenseLayer(work, w_hh, b_hh).apply(work, old.hidden, batch);
  const RecurrentState state = next_state(work, kind, old, from_input, from_hidden, batch, width);
  Outputs outputs = outputs_of(work.output(state.hidden, shape));
  if (kind == Recurrence::Lstm) outputs.tensors.push_back(work.output(state.cell, shape));
  return outputs;
}

template <Recurrence Kind>
Outputs recurrent_cell(Call& call, const Tensor& input, const InitialStates& hx, const Tensor& w_ih,
                       const Tensor& w_hh, const OptionalTensor& b_ih, const OptionalTensor& b_hh) {
  return step_cell(call, Kind, input, hx, w_ih, w_hh, b_ih, b_hh);
}

}  // namespace

RecurrentState next_state(Workspace& work, Recurrence kind, const RecurrentState& state,
                          const Staged& from_input, const Staged& from_hidden, std::int64_t rows,
                          std::int64_t width) {
  const Gates gates{from_input, from_hidden, gates_of(kind), width};
  const Staged cell = work.map(
      kind == Recurrence::Lstm ? rows * width : 0, ATENFUZZ_KERNEL(std::int64_t i) {
        return (sigmoid_of(gates(i, 1)) * state.cell[i]) +
               (sigmoid_of(gates(i, 0)) * tanh_of(gates(i, 2)));
      });
  const Staged hidden = work.map(
      rows * width, ATENFUZZ_KERNEL(std::int64_t i) {
        if (kind == Recurrence::Lstm) return sigmoid_of(gates(i, 3)) * tanh_of(cell[i]);
        if (kind == Recurrence::Gru) return gated_recurrent_unit(gates, i, state.hidden[i]);
        return kind == Recurrence::Tanh ? tanh_of(gates(i, 0))
                                        : inexact::positive_part(gates(i, 0));
      });
  return {hidden, cell};
}

void define_cell(Registry& registry) {
  constexpr std::string_view kParameters = "input hx w_ih w_hh b_ih b_hh";
  define(registry, "rnn_tanh_cell", kParameters, recurrent_cell<Recurrence::Tanh>);
  define(registry, "rnn_relu_cell", kParameters, recurrent_cell<Recurrence::Relu>);
  define(registry, "gru_cell", kParameters, recurrent_cell<Recurrence::Gru>);
  define(registry, "lstm_cell", kParameters, recurrent_cell<Recurrence::Lstm>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
