// The steps of the fused optimisers.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

Value lone(double value) { return list({floats({}, {value})}); }

/// The outputs, of one element each.
Values stepped(const Answer& answer) {
  Values all;
  for (const ExpectedTensor& output : outputs(answer).tensors) {
    all.push_back(std::round(values(output).at(0) * 1e6) / 1e6);
  }
  return all;
}

Values sgd_step(const std::string& name, const std::vector<Named>& changes) {
  return stepped(call_changing(name,
                               {{"self", lone(10)},
                                {"grads", lone(4)},
                                {"momentum_buffer_list", lone(2)},
                                {"weight_decay", 0.0},
                                {"momentum", 0.5},
                                {"lr", 1.0},
                                {"dampening", 0.0}},
                               changes));
}

Values adam_step(const std::string& name, const std::vector<Named>& changes) {
  return stepped(call_changing(name,
                               {{"self", lone(10)},
                                {"grads", lone(4)},
                                {"exp_avgs", lone(0)},
                                {"exp_avg_sqs", lone(0)},
                                {"max_exp_avg_sqs", list({})},
                                {"state_steps", lone(1)},
                                {"lr", 1.0},
                                {"beta1", 0.5},
                                {"beta2", 0.75},
                                {"weight_decay", 0.2},
                                {"eps", 0.0}},
                               changes));
}

}  // namespace

TEST_CASE("SGD follows its momentum, and unscales the gradient that it keeps") {
  CHECK(sgd_step("_fused_sgd", {}) == Values{5, 4, 5});
  CHECK(sgd_step("_fused_sgd", {{"nesterov", true}}) == Values{3.5, 4, 5});
  CHECK(sgd_step("_fused_sgd", {{"is_first_step", true}, {"maximize", true}}) == Values{14, 4, -4});
  CHECK(sgd_step("_fused_sgd", {{"grad_scale", floats({}, {2})}}) == Values{7, 2, 3});
  CHECK(sgd_step("_fused_sgd", {{"found_inf", floats({}, {1})}}) == Values{10, 4, 2});
}

TEST_CASE("an optimiser's parameters come first in place, and last with out=") {
  CHECK(sgd_step("_fused_sgd_", {}) == Values{5, 4, 5});
  CHECK(sgd_step("_fused_sgd", {{"out", lone(0)}}) == Values{4, 5, 5});
  CHECK(sgd_step("_fused_sgd", {{"out", lone(0)}, {"lr", 2.0}}) == Values{4, 5, 0});
}

TEST_CASE("an optimiser's gradient has the shape of its parameter") {
  CHECK(rule(call("_fused_adagrad", {{"self", lone(10)},
                                     {"grads", list({floats({2})})},
                                     {"state_sums", lone(9)},
                                     {"state_steps", lone(3)},
                                     {"lr", -1.0},
                                     {"lr_decay", 0.0},
                                     {"weight_decay", 0.0},
                                     {"eps", 0.0},
                                     {"maximize", false}})) ==
        "a gradient or a state has another shape than its parameter");
}

TEST_CASE("Adam decays the gradient and AdamW the parameter, and both correct their bias") {
  CHECK(adam_step("_fused_adam", {}) == Values{9, 4, 3, 9});
  CHECK(adam_step("_fused_adamw", {}) == Values{7, 4, 2, 4});
  CHECK(adam_step("_fused_adamw", {{"amsgrad", true}, {"max_exp_avg_sqs", lone(16)}}) ==
        Values{7.5, 4, 2, 4, 16});
}

TEST_CASE("Adagrad's rate decays from the second step on") {
  CHECK(stepped(call("_fused_adagrad", {{"self", lone(10)},
                                        {"grads", lone(4)},
                                        {"state_sums", lone(9)},
                                        {"state_steps", lone(3)},
                                        {"lr", 1.0},
                                        {"lr_decay", 0.5},
                                        {"weight_decay", 0.0},
                                        {"eps", 0.0}})) == Values{9.6, 4, 25, 3});
}

}  // namespace atenfuzz::reference::testing
