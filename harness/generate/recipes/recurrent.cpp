// Recurrent cells and layers, and packed sequences.
#include <algorithm>
#include <functional>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

std::int64_t gate_count(const Draft& draft) {
  return draft.is("*lstm* mkldnn_rnn*") ? 4 : draft.is("*gru*") ? 3 : 1;
}

/// `count` numbers from 1 to `first`, which is where they start, and none above the one before.
/// Both the lengths of packed sequences and their batch sizes are like this.
Shape descending(Draft& draft, std::int64_t count, std::int64_t first) {
  Shape numbers = draft.numbers(count, std::min<std::int64_t>(first, 1), first);
  std::ranges::sort(numbers, std::greater());
  return with_size(numbers, 0, first);
}

/// An LSTM has a cell state as well.
void set_state(Draft& draft, const Shape& hidden, const Shape& cell) {
  draft.set("hx", draft.is("*lstm*") ? Value(List{draft.tensor(hidden), draft.tensor(cell)})
                                     : draft.tensor(hidden));
}

void cell(Draft& draft) {
  const auto [batch, features, hidden] = draft.sizes<3>();
  const std::int64_t gates = gate_count(draft) * hidden;
  draft.set_tensor("input", {batch, features});
  set_state(draft, {batch, hidden}, {batch, hidden});
  draft.set_tensor("w_ih", {gates, features});
  draft.set_tensor("w_hh", {gates, hidden});
  draft.offer("b_ih", draft.tensor({gates}));
  draft.offer("b_hh", draft.tensor({gates}));
}

void cell_backward(Draft& draft) {
  const auto [batch, hidden] = draft.sizes<2>();
  const std::int64_t gates = gate_count(draft) * hidden;
  for (const char* name : {"grad_hy", "grad_cy", "hx cx", "cy"}) {
    draft.offer(name, draft.tensor({batch, hidden}));
  }
  for (const char* name : {"input_gates", "hidden_gates"}) draft.set_tensor(name, {batch, gates});
  for (const char* name : {"input_bias", "hidden_bias"}) draft.offer(name, draft.tensor({gates}));
}

void layers(Draft& draft) {
  const auto [time, batch, features, hidden] = draft.sizes<4>();
  const std::int64_t gates = gate_count(draft) * hidden;
  const std::int64_t count = draft.rng.between(1, 2);
  const std::int64_t directions = draft.flag("bidirectional") ? 2 : 1;
  const bool has_biases = draft.flag("has_biases");
  const bool projects = draft.is("lstm") && hidden > 1 && draft.rng.one_in(4);
  const std::int64_t output = projects ? hidden - 1 : hidden;
  List parameters;
  for (std::int64_t i = 0; i < count * directions; ++i) {
    std::vector<Shape> shapes{{gates, i < directions ? features : output * directions},
                              {gates, output}};
    if (has_biases) shapes.insert(shapes.end(), 2, {gates});
    if (projects) shapes.push_back({output, hidden});
    for (const Shape& shape : shapes) parameters.emplace_back(draft.tensor(shape));
  }
  const Shape batch_sizes = descending(draft, time, batch);
  draft.set_tensor("input", draft.flag("batch_first") ? Shape{batch, time, features}
                                                      : Shape{time, batch, features});
  draft.set_tensor("data", {offsets_of(batch_sizes).back(), features});
  draft.set("batch_sizes", Draft::vector(batch_sizes));
  set_state(draft, {count * directions, batch, output}, {count * directions, batch, hidden});
  draft.set("params", parameters);
  draft.set("num_layers", count);
}

/// Its backward form numbers the weights from 1, so that names do not lead from one to the other.
void onednn_layer(Draft& draft) {
  constexpr std::int64_t kLstm = 2;
  const auto [time, batch, features, hidden] = draft.sizes<4>();
  const std::int64_t gates = gate_count(draft) * hidden;
  const Shape state{batch, hidden};
  List args;
  for (const Shape& shape : {{time, batch, features},
                             {gates, features},
                             {gates, hidden},
                             {gates},
                             {gates},
                             state,
                             state}) {
    args.emplace_back(draft.tensor(shape));
  }
  for (std::size_t i = 0; i < args.size(); ++i) {
    draft.set(draft.schema.parameters.at(i).name, args[i]);
  }
  draft.set("batch_sizes", Shape{});
  draft.set("mode", kLstm);
  draft.set("hidden_size", hidden);
  draft.set("num_layers", 1);
  if (!draft.has("workspace")) return;
  const bool reverse = draft.flag("reverse");
  args.insert(args.end(),
              {reverse, List{}, kLstm, hidden, std::int64_t{1}, true, false, false, true});
  const List outputs = draft.call("aten::mkldnn_rnn_layer", args);
  constexpr std::array kOutputs = {"output", "hy_", "cy_", "workspace"};
  for (std::size_t i = 0; i < std::min(outputs.size(), kOutputs.size()); ++i) {
    draft.set(kOutputs.at(i), outputs[i]);
  }
  draft.set_tensor("grad_output", {time, batch, hidden});
  for (const char* name : {"grad_hy", "grad_cy"}) draft.offer(name, draft.tensor(state));
}

void pack(Draft& draft) {
  const auto [features, time, batch] = draft.batched<2>(1);
  draft.set_tensor(
      "input",
      joined(draft.flag("batch_first") ? Shape{batch, time} : Shape{time, batch}, features));
  draft.set("lengths", Draft::vector(descending(draft, batch, time)));
}

void unpack(Draft& draft) {
  const auto [features, time, batch] = draft.batched<2>(1);
  const Shape batch_sizes = descending(draft, time, batch);
  draft.set_tensor("data", joined({offsets_of(batch_sizes).back()}, features));
  draft.set("batch_sizes", Draft::vector(batch_sizes));
  draft.set("total_length", draft.rng.pick<std::int64_t>({-1, time, time + 1}));
}

}  // namespace

const RecipeRows kRecurrentRecipes = {
    {"lstm_cell gru_cell rnn_*_cell", cell},
    {"_thnn_differentiable_*_cell_backward", cell_backward},
    {"lstm gru rnn_relu rnn_tanh", layers},
    {"mkldnn_rnn_layer mkldnn_rnn_layer_backward", onednn_layer},
    {"_pack_padded_sequence", pack},
    {"_pad_packed_sequence", unpack},
};

}  // namespace atenfuzz
