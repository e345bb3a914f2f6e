// The losses of sequences and of several labels, and the backward operators of losses and layers.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

/// Three times and two classes, with every path as likely as any other.
Answer uniform_ctc(const Values& target, const std::vector<Named>& changes = {}) {
  return call_changing("ctc_loss",
                       {{"log_probs", floats({3, 1, 2}, Values(6, std::log(0.5)))},
                        {"targets", longs({std::ssize(target)}, target)},
                        {"input_lengths", integers({3})},
                        {"target_lengths", integers({std::ssize(target)})},
                        {"blank", integer(0)},
                        {"reduction", integer(2)}},
                       changes);
}

/// Whether a gradient of the argument `name` is the slope of the forward operator, weighted by
/// `grad`, along a direction that follows no pattern.
bool is_gradient_of(const ExpectedTensor& gradient, const std::string& forward,
                    const std::vector<Named>& arguments, const std::string& name,
                    const Tensor& grad) {
  constexpr double kStep = 1e-6;
  const auto& at = std::ranges::find(arguments, name, &Named::name)->value.as<Tensor>();
  const Tensor direction = irregular(at.shape, 7);
  const auto moved = [&](double step) {
    Values data(at.numel());
    for (std::size_t i = 0; i < data.size(); ++i) {
      data[i] = load_real(at.dtype, at.data.get() + (i * sizeof(double))) +
                (step * load_real(at.dtype, direction.data.get() + (i * sizeof(double))));
    }
    const Answer answer =
        call_changing(forward, arguments, {{name, tensor(at.dtype, at.shape, data)}});
    return paired(outputs(answer).tensors[0], grad);
  };
  return std::fabs(((moved(kStep) - moved(-kStep)) / (2 * kStep)) - paired(gradient, direction)) <
         1e-6;
}

bool has_loss_gradient(const std::string& loss, std::vector<Named> arguments,
                       std::vector<Named> saved = {}) {
  const Tensor grad = tensor(DType::Float64, {}, {3});
  arguments.push_back({"reduction", integer(1)});
  saved.push_back({"grad_output", grad});
  return is_gradient_of(only(call_changing(loss + "_backward", arguments, saved)), loss, arguments,
                        "self", grad);
}

}  // namespace

TEST_CASE("the CTC loss counts the alignments of a target") {
  CHECK(text(uniform_ctc({1})) == "float32[] 0.287682");  // six paths of eight
  CHECK_FALSE(allows(only(uniform_ctc({1})).elements[0], {0.2877, 0}));
  CHECK(text(uniform_ctc({1, 1})) == "float32[] 2.07944");  // one, with a blank between
  CHECK(text(uniform_ctc({1, 1}, {{"reduction", integer(1)}})) == "float32[] 1.03972");
  CHECK(text(uniform_ctc({1, 1, 1})) == "float32[] inf");
  CHECK(text(uniform_ctc({1, 1, 1}, {{"zero_infinity", true}})) == "float32[] 0");
  CHECK(rule(uniform_ctc({2})) == "a target is not a class");
  CHECK(rule(uniform_ctc({1}, {{"input_lengths", integers({4})}})) ==
        "an input length is more than log_probs has");
}

TEST_CASE("a negative label ends the list of a multilabel loss") {
  CHECK(text(call("multilabel_margin_loss", {{"self", floats({4}, {0.1, 0.2, 0.4, 0.8})},
                                             {"target", longs({4}, {3, 0, -1, 1})},
                                             {"reduction", integer(1)}})) == "float32[] 0.85");
}

TEST_CASE("the backward operator of a loss gives its slope") {
  const Named scores{"self", irregular({2, 3}, 1)};
  const Named labels{"target", longs({2}, {2, 0})};
  const Named weight{"weight", tensor(DType::Float64, {3}, {1, 2, 4})};
  CHECK(has_loss_gradient("nll_loss", {scores, labels, weight, {"ignore_index", integer(-100)}},
                          {{"total_weight", tensor(DType::Float64, {}, {5})}}));
  for (const std::int64_t p : {1, 2}) {
    CHECK(has_loss_gradient("multi_margin_loss",
                            {scores, labels, weight, {"p", p}, {"margin", 1.0}}));
  }
  CHECK(has_loss_gradient("multilabel_margin_loss",
                          {scores, {"target", longs({2, 3}, {1, 1, -1, 0, 2, -1})}},
                          {{"is_target", tensor(DType::Float64, {2, 3}, {0, 1, 0, 1, 0, 1})}}));
  CHECK(has_loss_gradient(
      "soft_margin_loss",
      {scores, {"target", tensor(DType::Float64, {2, 3}, {1, -1, 1, 1, -1, 1})}}));
  CHECK(has_loss_gradient("binary_cross_entropy",
                          {{"self", tensor(DType::Float64, {3}, {0.1, 0.5, 0.8})},
                           {"target", tensor(DType::Float64, {3}, {1, 0, 0.3})},
                           weight}));
}

TEST_CASE("weight normalisation gives each slice its magnitude, and has its slope") {
  const Tensor rows = floats({2, 2}, {3, 4, 0, 2});
  CHECK(text(call("_weight_norm",
                  {{"v", rows}, {"g", floats({2, 1}, {10, 1})}, {"dim", integer(0)}})) ==
        "float32[2,2] 6 8 0 1");
  CHECK(text(call("norm_except_dim", {{"v", rows}, {"pow", integer(1)}, {"dim", integer(-1)}})) ==
        "float32[] 9");

  const Tensor v = irregular({2, 3}, 1);
  const Tensor g = irregular({2, 1}, 2);
  const Tensor grad = irregular({2, 3}, 3);
  const std::vector<Named> arguments{{"v", v}, {"g", g}, {"dim", integer(0)}};
  const Values norms = values(outputs(call("_weight_norm_interface", arguments)).tensors[1]);
  const Outputs gradients = outputs(call("_weight_norm_interface_backward",
                                         {{"grad_w", grad},
                                          {"saved_v", v},
                                          {"saved_g", g},
                                          {"saved_norms", tensor(DType::Float64, {2, 1}, norms)},
                                          {"dim", integer(0)}}));
  CHECK(is_gradient_of(gradients.tensors[0], "_weight_norm", arguments, "v", grad));
  CHECK(is_gradient_of(gradients.tensors[1], "_weight_norm", arguments, "g", grad));
}

TEST_CASE("outside training, the gradients of batch normalisation are those of an affine map") {
  CHECK(text(call("native_batch_norm_backward", {{"grad_out", floats({2, 1}, {1, 2})},
                                                 {"input", floats({2, 1}, {3, 7})},
                                                 {"weight", floats({1}, {6})},
                                                 {"running_mean", floats({1}, {1})},
                                                 {"running_var", floats({1}, {3})},
                                                 {"eps", 1.0},
                                                 {"output_mask", every_gradient()}})) ==
        "float32[2,1] 3 6; float32[1] 7; float32[1] 3");
}

TEST_CASE("the kernels of log_sigmoid and prelu have their slopes") {
  const Tensor x = floats({2}, {-2, 1});
  const Tensor grad = floats({2}, {10, 10});
  CHECK(text(outputs(call("log_sigmoid_forward", {{"self", x}})).tensors[0]) ==
        "float32[2] -2.12693 -0.313262");
  CHECK(text(call(
            "log_sigmoid_backward",
            {{"grad_output", grad}, {"self", x}, {"buffer", floats({2}, {std::exp(-2), 5})}})) ==
        "float32[2] 8.80797 broken-assumption");
  CHECK(text(call("_prelu_kernel_backward",
                  {{"grad_output", grad}, {"self", x}, {"weight", floats({1}, {0.5})}})) ==
        "float32[2] 5 10; float32[2] -20 0");
}

TEST_CASE("the fallback convolutions slide their kernel as the others do") {
  CHECK(text(call("slow_conv_transpose2d", {{"self", floats({1, 1, 1, 2}, {1, 2})},
                                            {"weight", floats({1, 1, 1, 2}, {1, 10})},
                                            {"kernel_size", integers({1, 2})},
                                            {"stride", integers({1, 1})},
                                            {"padding", integers({0, 0})},
                                            {"output_padding", integers({0, 0})}})) ==
        "float32[1,1,1,3] 1 12 20");
  CHECK(text(call("conv_tbc", {{"self", floats({2, 1, 1}, {1, 2})},
                               {"weight", floats({2, 1, 1}, {1, 10})},
                               {"bias", floats({1}, {100})},
                               {"pad", integer(1)}})) == "float32[3,1,1] 110 121 102");
}

}  // namespace atenfuzz::reference::testing
