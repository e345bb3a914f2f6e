// The values and rejections of the losses.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

Answer loss_of(const std::string& name, const Values& self, const Values& target,
               const std::vector<Named>& changes = {}) {
  return call_changing(
      name,
      {{name == "poisson_nll_loss" ? "input" : "self", floats({std::ssize(self)}, self)},
       {"target", floats({std::ssize(target)}, target)},
       {"reduction", integer(0)}},
      changes);
}

/// Two samples of two classes, and their mean loss.
Answer classify(const std::string& name, const std::vector<Named>& changes = {}) {
  return call_changing(name,
                       {{"self", floats({2, 2}, {-1, -2, -4, -8})},
                        {"target", longs({2}, {0, 1})},
                        {"reduction", integer(1)},
                        {"ignore_index", integer(-100)}},
                       changes);
}

}  // namespace

TEST_CASE("each elementwise loss follows its formula") {
  CHECK(text(loss_of("l1_loss", {1, 5}, {2})) == "float32[2] 1 3");
  CHECK(text(loss_of("mse_loss", {1, 5}, {2})) == "float32[2] 1 9");
  CHECK(text(loss_of("smooth_l1_loss", {1, 5}, {2}, {{"beta", 2.0}})) == "float32[2] 0.25 2");
  CHECK(text(loss_of("huber_loss", {1, 5}, {2}, {{"delta", 2.0}})) == "float32[2] 0.5 4");
  CHECK(text(loss_of("soft_margin_loss", {0}, {1})) == "float32[1] 0.693147");
  CHECK(text(loss_of("hinge_embedding_loss", {3, 3, 3}, {1, -1, 0}, {{"margin", 5.0}})) ==
        "float32[3] 3 2 outside-domain");
  CHECK(text(loss_of("kl_div", {-2, -2}, {1, 0})) == "float32[2] 2 0");
  CHECK(text(loss_of("poisson_nll_loss", {0, 0}, {1, 2},
                     {{"log_input", true}, {"full", true}, {"eps", 0.0}})) ==
        "float32[2] 1 1.65181");
}

TEST_CASE("losses are summed or averaged, and the mean of none is a NaN") {
  CHECK(text(loss_of("l1_loss", {1, 5}, {2}, {{"reduction", integer(1)}})) == "float32[] 2");
  CHECK(text(loss_of("l1_loss", {1, 5}, {2}, {{"reduction", integer(2)}})) == "float32[] 4");
  CHECK(text(loss_of("l1_loss", {}, {}, {{"reduction", integer(1)}})) == "float32[] nan");
}

TEST_CASE("the gradient of a loss is its slope, shared out if the losses were averaged") {
  const Named grad{"grad_output", floats({}, {4})};
  const Named sum{"reduction", integer(2)};
  CHECK(text(loss_of("mse_loss_backward", {1, 5}, {2, 2}, {grad, {"reduction", integer(1)}})) ==
        "float32[2] -4 12");
  CHECK(text(loss_of("huber_loss_backward", {1, 5}, {2, 2}, {grad, sum, {"delta", 2.0}})) ==
        "float32[2] -4 8");
  CHECK(text(loss_of("smooth_l1_loss_backward", {1, -5}, {2, 2}, {grad, sum, {"beta", 2.0}})) ==
        "float32[2] -2 -4");
}

TEST_CASE("binary cross entropy stays finite") {
  CHECK(text(loss_of("binary_cross_entropy", {0.5, 0}, {1, 1})) == "float32[2] 0.693147 100");
  CHECK(text(loss_of("binary_cross_entropy_with_logits", {0, -500}, {0, 1},
                     {{"pos_weight", floats({}, {2})}})) == "float32[2] 0.693147 1000");
  CHECK(rule(loss_of("binary_cross_entropy", {2}, {1})) == "an input is not between 0 and 1");
}

TEST_CASE("nll_loss divides by the weight of the samples that it does not ignore") {
  CHECK(text(classify("nll_loss")) == "float32[] 4.5");
  CHECK(text(classify("nll_loss_forward", {{"weight", floats({2}, {3, 1})}})) ==
        "float32[] 2.75; float32[] 4");
  CHECK(text(classify("nll_loss", {{"ignore_index", integer(0)}})) == "float32[] 8");
  CHECK(rule(classify("nll_loss", {{"target", longs({2}, {0, 2})}})) == "a target is not a class");
}

TEST_CASE("cross entropy is the same for smoothed labels and for their probabilities") {
  const std::string smoothed = text(classify("cross_entropy_loss", {{"label_smoothing", 0.5}}));
  CHECK(smoothed == "float32[] 1.79071");
  CHECK(text(classify("cross_entropy_loss", {{"target", floats({2, 2}, {0.75, 0.25, 0.25, 0.75})},
                                             {"label_smoothing", 0.0}})) == smoothed);
}

TEST_CASE("a margin loss counts only what falls short of the margin") {
  CHECK(text(classify("multi_margin_loss",
                      {{"ignore_index", Value()}, {"p", integer(2)}, {"margin", 1.0}})) ==
        "float32[] 6.25");
  const std::vector<Named> pairs = {{"input1", floats({2}, {3, 4})},
                                    {"input2", floats({2}, {4, 3})},
                                    {"margin", 0.5},
                                    {"reduction", integer(0)}};
  CHECK(text(call_changing("margin_ranking_loss", pairs, {{"target", floats({2}, {1, 1})}})) ==
        "float32[2] 1.5 0");
  CHECK(text(call_changing("cosine_embedding_loss", pairs, {{"target", floats({}, {-1})}})) ==
        "float32[] 0.46");
  const std::vector<Named> triplet = {{"anchor", floats({2})},
                                      {"positive", floats({2}, {3, 4})},
                                      {"negative", floats({2}, {3, 4})},
                                      {"margin", 1.0},
                                      {"p", 2.0},
                                      {"eps", 0.0},
                                      {"reduction", integer(0)}};
  CHECK(text(call("triplet_margin_loss", triplet)) == "float32[] 1");
  CHECK(text(call_changing("triplet_margin_loss", triplet, {{"swap", true}})) == "float32[] 6");
}

}  // namespace atenfuzz::reference::testing
