// The values, gradients and rejections of softmax, the normalisation layers and attention.
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/layer_support.hpp"

namespace atenfuzz::reference::testing {
namespace {

Answer softmax_pair(const std::string& name, double a, double b) {
  return call(name, {{"self", floats({2}, {a, b})}, {"dim", integer(0)}});
}

/// Two samples of two channels.
Answer normalize_square(const std::string& name, const std::vector<Named>& changes) {
  return call_changing(name, {{"input", floats({2, 2}, {1, 3, 5, 13})}, {"eps", 0.0}}, changes);
}

Answer attend(const std::vector<Named>& changes, Release release = kLatest) {
  return call_changing("scaled_dot_product_attention",
                       {{"query", floats({2, 1}, {0, 1})},
                        {"key", floats({2, 1}, {0, std::log(3)})},
                        {"value", floats({2, 1}, {4, 8})},
                        {"dropout_p", 0.0}},
                       changes, release);
}

}  // namespace

TEST_CASE("softmax is stable, and only its safe form has an answer for a masked line") {
  CHECK(text(softmax_pair("softmax", 0, std::log(3))) == "float32[2] 0.25 0.75");
  CHECK(text(softmax_pair("log_softmax", 1e30, 1e30)) == "float32[2] -0.693147 -0.693147");
  CHECK(text(softmax_pair("softmax", -kInfinity, 0)) == "float32[2] 0 1");
  CHECK(text(softmax_pair("softmax", -kInfinity, -kInfinity)) == "float32[2] nan nan");
  CHECK(text(softmax_pair("_safe_softmax", -kInfinity, -kInfinity)) == "float32[2] 0 0");
  CHECK_FALSE(allows(only(softmax_pair("softmax", 1, 1)).elements[0], {0.50001, 0}));
}

TEST_CASE("the gradients of softmax and log_softmax follow from their outputs") {
  const auto backward = [](const std::string& name, double output) {
    return text(call(name, {{"grad_output", floats({2}, {4, 0})},
                            {"output", floats({2}, {output, output})},
                            {"dim", integer(0)},
                            {"input_dtype", DType::Float32}}));
  };
  CHECK(backward("_softmax_backward_data", 0.5) == "float32[2] 1 -1");
  CHECK(backward("_log_softmax_backward_data", std::log(0.5)) == "float32[2] 2 -2");
}

TEST_CASE("each normalisation has statistics of its own elements") {
  CHECK(text(normalize_square("native_layer_norm", {{"normalized_shape", integers({2})}})) ==
        "float32[2,2] -1 1 -1 1; float32[2,1] 2 9; float32[2,1] 1 0.25");
  CHECK(text(normalize_square("group_norm", {{"num_groups", integer(1)},
                                             {"weight", floats({2}, {2, 3})},
                                             {"bias", floats({2}, {10, 20})}})) ==
        "float32[2,2] 8 23 8 23");
  CHECK(text(normalize_square("batch_norm", {{"training", true}, {"momentum", 0.1}})) ==
        "float32[2,2] -1 -1 1 1");
  CHECK(text(normalize_square("instance_norm", {{"input", floats({2, 1, 2}, {1, 3, 13, 5})},
                                                {"use_input_stats", true},
                                                {"momentum", 0.1}})) == "float32[2,1,2] -1 1 1 -1");
  CHECK(text(normalize_square(
            "rms_norm", {{"input", floats({2}, {1, 7})}, {"normalized_shape", integers({2})}})) ==
        "float32[2] 0.2 1.4");
}

TEST_CASE("the statistics of a half-precision input may have either dtype") {
  const Outputs normalized =
      outputs(normalize_square("native_layer_norm", {{"input", tensor(DType::Float16, {2}, {1, 3})},
                                                     {"normalized_shape", integers({2})}}));
  CHECK(text(normalized.tensors[0]) == "float16[2] -1 1");
  CHECK(text(normalized.tensors[1]).ends_with("auxiliary-output"));
  CHECK(text(normalized.tensors[2]).ends_with("auxiliary-output"));
}

TEST_CASE("batch_norm trains its running statistics, and evaluates with them") {
  const auto run = [](bool training) {
    return outputs(normalize_square("_native_batch_norm_legit_functional",
                                    {{"running_mean", floats({2}, {1, 2})},
                                     {"running_var", floats({2}, {4, 1})},
                                     {"training", training},
                                     {"momentum", 0.5}}))
        .tensors;
  };
  CHECK(text(run(true)[3]) == "float32[2] 2 5");
  CHECK(text(run(true)[4]) == "float32[2] 6 25.5");
  CHECK(text(run(false)[0]) == "float32[2,2] 0 1 2 11");
  CHECK(text(run(false)[4]) == "float32[2] 4 1");
}

TEST_CASE("a normalisation whose arguments do not fit is rejected") {
  CHECK(rule(normalize_square("layer_norm", {{"normalized_shape", integers({3})}})) ==
        "the input's shape does not end in normalized_shape");
  CHECK(rule(normalize_square("group_norm", {{"num_groups", integer(3)}})) ==
        "the number of groups does not divide the channels");
  CHECK(rule(normalize_square("batch_norm", {{"momentum", 0.1}})) ==
        "there are no running statistics to evaluate with");
}

TEST_CASE("the gradient of layer_norm agrees with finite differences") {
  const Tensor gradient = irregular({3}, 1);
  const auto layer = [](const std::string& name, double first, const std::vector<Named>& more) {
    return outputs(call_changing(name,
                                 {{"input", tensor(DType::Float64, {3}, {first, 2, 7})},
                                  {"normalized_shape", integers({3})},
                                  {"weight", irregular({3}, 2)},
                                  {"bias", irregular({3}, 3)}},
                                 more))
        .tensors;
  };
  const auto forward = [&](double first) {
    return layer("native_layer_norm", first, {{"eps", 0.1}});
  };
  const auto gradients = layer("native_layer_norm_backward", 1,
                               {{"grad_out", gradient},
                                {"mean", tensor(DType::Float64, {1}, values(forward(1)[1]))},
                                {"rstd", tensor(DType::Float64, {1}, values(forward(1)[2]))},
                                {"output_mask", every_gradient()}});
  const double rise =
      paired(forward(1 + 1e-6)[0], gradient) - paired(forward(1 - 1e-6)[0], gradient);
  CHECK(values(gradients[0])[0] == Catch::Approx(rise / 2e-6));
}

TEST_CASE("attention averages the values that a query may see") {
  CHECK(text(attend({})) == "float32[2,1] 6 7");
  CHECK(text(attend({{"is_causal", true}})) == "float32[2,1] 4 7");
  const Tensor mask = tensor(DType::Bool, {2, 2}, {0, 0, 0, 1});
  CHECK(text(attend({{"attn_mask", mask}})) == "float32[2,1] 0 8");
  CHECK(text(attend({{"attn_mask", mask}}, {2, 1, 0})) == "float32[2,1] 0 8");
  CHECK(rule(attend({{"value", floats({1, 1})}})) == "there is not one value for each key");
}

TEST_CASE("neighbouring heads of a query share a key and a value") {
  CHECK(text(attend({{"query", floats({4, 1, 1})},
                     {"key", floats({2, 1, 1})},
                     {"value", floats({2, 1, 1}, {1, 2})},
                     {"enable_gqa", true}})) == "float32[4,1,1] 1 1 2 2");
}

}  // namespace atenfuzz::reference::testing
