// The values and rejections of the recurrent cells and layers.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

/// Each run adds its input to its state, so that the outputs are running sums.
Answer running_sums(const std::vector<Named>& changes, std::size_t runs = 1) {
  return call_changing("rnn_relu",
                       {{"input", floats({2, 2, 1}, {1, 2, 4, 8})},
                        {"hx", floats({static_cast<std::int64_t>(runs), 2, 1})},
                        {"params", Value::List(2 * runs, floats({1, 1}, {1}))},
                        {"num_layers", integer(1)},
                        {"dropout", 0.5}},
                       changes);
}

Answer one_unit(const std::string& name, const Value& hx, const Values& input_weights,
                const Values& hidden_weights) {
  const Shape weight{std::ssize(input_weights), 1};
  return call(name, {{"input", floats({1, 1}, {1})},
                     {"hx", hx},
                     {"w_ih", floats(weight, input_weights)},
                     {"w_hh", floats(weight, hidden_weights)}});
}

}  // namespace

TEST_CASE("a cell reads its gates in the documented order") {
  const Tensor two = floats({1, 1}, {2});
  CHECK(text(one_unit("rnn_tanh_cell", two, {3}, {-1})) == "float32[1,1] 0.761594");
  // The input gate is shut, half of the cell is forgotten, and the output gate is open.
  CHECK(text(one_unit("lstm_cell", list({two, two}), {-50, 0, 7, 50}, {0, 0, 0, 0})) ==
        "float32[1,1] 0.761594; float32[1,1] 1");
  // The reset gate halves only the hidden state's share, and nothing of that state is kept.
  const Answer unit = one_unit("gru_cell", two, {0, -50, 2}, {0, 0, -1});
  CHECK(text(unit) == "float32[1,1] 0.761594");
  CHECK_FALSE(allows(only(unit).elements[0], {0.7617, 0}));
  CHECK(rule(one_unit("rnn_relu_cell", floats({2, 1}), {1}, {1})) ==
        "a state does not fit the batch or its weight");
}

TEST_CASE("a recurrent layer runs along time, in either direction") {
  CHECK(text(running_sums({})) == "float32[2,2,1] 1 2 5 10; float32[1,2,1] 5 10");
  CHECK(text(running_sums({{"batch_first", true}})) ==
        "float32[2,2,1] 1 3 4 12; float32[1,2,1] 3 12");
  CHECK(text(running_sums({{"bidirectional", true}}, 2)) ==
        "float32[2,2,2] 1 5 2 10 5 4 10 8; float32[2,2,1] 5 10 5 10");
}

TEST_CASE("a packed sequence keeps its state after it ends") {
  CHECK(text(running_sums({{"input", floats({3, 1}, {1, 2, 4})},
                           {"batch_sizes", longs({2}, {2, 1})},
                           {"bidirectional", true}},
                          2)) == "float32[3,2] 1 5 2 2 5 4; float32[2,2,1] 5 2 5 2");
}

TEST_CASE("dropout leaves open only the layers above the first, and only in training") {
  const auto last_state = [](bool train) {
    return text(
        outputs(running_sums({{"num_layers", integer(2)}, {"train", train}}, 2)).tensors[1]);
  };
  CHECK(last_state(false) == "float32[2,2,1] 5 10 6 12");
  CHECK(last_state(true) == "float32[2,2,1] 5 10 random-values random-values");
}

}  // namespace atenfuzz::reference::testing
