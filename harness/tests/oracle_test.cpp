// The oracles' rules, on a target that does just what each test needs.
#include <cmath>

#include "harness/case/program.hpp"
#include "harness/tests/fake_target.hpp"

namespace atenfuzz::testing {
namespace {

Case unary_of(Tensor self) { return make_case("custom::unary", {std::move(self)}); }

FakeTarget identity() {
  return {[](const Case& called, const CallOptions&) {
    return returns(with_plain_layout(first_tensor(called)));
  }};
}

/// Puts a call past `layout`, with the first argument's strides changed.
std::string judge_layout(Case test_case, const Tensor& if_plain, const Tensor& if_strided) {
  tensors_in(test_case).front()->strides = Strides{2};
  FakeTarget target{[&](const Case& called, const CallOptions&) {
    return returns(first_tensor(called).strides ? if_strided : if_plain);
  }};
  return target.symptoms("layout", test_case);
}

}  // namespace

TEST_CASE("an internal assert is a fault with no oracle, and a clean rejection is none") {
  const Case any = unary_of(floats({1}, {1}));
  CHECK(always(fails(Failure::Kind::Assert, "a.cpp: x")).symptoms("none", any) ==
        "internal-assert");
  CHECK(always(fails(Failure::Kind::Rejection)).symptoms("none", any) == "quiet");
}

TEST_CASE("reaching the memory cap is a fault unless an argument asks for that much") {
  FakeTarget target = always(fails(Failure::Kind::OutOfMemory));
  const auto with_sizes = [](std::size_t count, std::int64_t size) {
    return make_case("custom::every_type", {floats({1}, {1}), List{}, 1.0, List(count, size)});
  };
  CHECK(target.symptoms("none", with_sizes(1, 2)) == "runaway-allocation");
  CHECK(target.symptoms("none", with_sizes(1, std::int64_t{1} << 40)) == "quiet");
  CHECK(target.symptoms("none", with_sizes(6, 7)) == "runaway-allocation");
  CHECK(target.symptoms("none", with_sizes(10, 7)) == "quiet");
  CHECK_FALSE(has_large_argument(with_inputs_hoisted(with_sizes(6, 7))));
  CHECK(has_large_argument(with_inputs_hoisted(with_sizes(10, 7))));
}

TEST_CASE("reference: the outcome is compared first, then dtype and shape, then values") {
  const auto judge = [](const Observation& outcome) {
    return always(outcome).symptoms("reference", make_case("neg", {floats({2}, {1, 2})}));
  };
  CHECK(judge(returns(floats({2}, {-1, -2}))) == "quiet");
  CHECK(judge(fails(Failure::Kind::Rejection)) == "rejects-valid");
  CHECK(judge(returns(Tensor::zeros(DType::Float64, {2}))) == "dtype");
  CHECK(judge(returns(floats({1}, {5}))) == "shape");
  CHECK(judge(returns(floats({2}, {-1, 2}))) == "value");
}

TEST_CASE("reference: an invalid call must be rejected") {
  const Case invalid = make_case("add.Tensor", {floats({2}, {1, 2}), floats({0}, {})});
  CHECK(identity().symptoms("reference", invalid) == "accepts-invalid");
  CHECK(always(fails(Failure::Kind::Rejection)).symptoms("reference", invalid) == "quiet");
}

TEST_CASE("reference: an unsupported dtype is neither compared nor a fault") {
  const Verdict verdict = always(fails(Failure::Kind::Unsupported))
                              .examine("reference", make_case("neg", {floats({1}, {1})}));
  CHECK_FALSE(verdict.compared);
  CHECK(verdict.hits.empty());
}

TEST_CASE("memory: damage that shows only with the guard in front is found") {
  FakeTarget target{[](const Case&, const CallOptions& options) {
    Observation outcome = returns(floats({}, {1}));
    if (options.guard == guarded_memory::Side::Front) outcome.damage = Damage{};
    return outcome;
  }};
  const Case any = unary_of(floats({1}, {1}));
  CHECK(target.examine("memory", any).hits.at(0).kind == Violation::Kind::Memory);
  CHECK(identity().symptoms("memory", any) == "quiet");
}

TEST_CASE("uninit: a result may change from call to call, but not with the fill byte") {
  FakeTarget leaky{[](const Case&, const CallOptions& options) {
    return returns(floats({}, {static_cast<double>(std::to_integer<int>(options.fill))}));
  }};
  FakeTarget restless{[count = 0.0](const Case&, const CallOptions&) mutable {
    return returns(floats({}, {++count}));
  }};
  CHECK(leaky.symptoms("uninit", unary_of(floats({1}, {1}))) == "uninitialised");
  CHECK(restless.symptoms("uninit", unary_of(floats({1}, {1}))) == "quiet");
}

TEST_CASE("variant: out= must agree with the functional form, if the result fits it") {
  FakeTarget forgetful{[](const Case& called, const CallOptions&) {
    return returns(called.last().args.back().as<Tensor>());
  }};
  const auto into = [](Tensor out) {
    return make_case("custom::unary.out", {floats({2}, {1, 2}), std::move(out)});
  };
  CHECK(forgetful.symptoms("variant", into(floats({2}, {0, 0}))) == "value");
  CHECK(forgetful.symptoms("variant", into(Tensor::zeros(DType::Int8, {2}))) == "quiet");
  CHECK(identity().symptoms("variant", into(floats({2}, {0, 0}))) == "quiet");
}

TEST_CASE("layout: a user's operator may ask for a layout, but not silently depend on one") {
  Tensor strided = floats({2}, {1, 2});
  strided.strides = Strides{2};
  const auto judge = [&](const Observation& if_strided) {
    FakeTarget target{[&](const Case& called, const CallOptions&) {
      return first_tensor(called).strides ? if_strided : returns(first_tensor(called));
    }};
    return target.symptoms("layout", unary_of(strided));
  };
  CHECK(judge(returns(floats({2}, {1, 2}))) == "quiet");
  CHECK(judge(returns(floats({2}, {1, 0}))) == "value");
  CHECK(judge(fails(Failure::Kind::Rejection)) == "quiet");
  CHECK(judge(fails(Failure::Kind::Rejection, "an inner view")) == "rejects-valid");
}

TEST_CASE("layout: no words excuse an operator that is not known to ask for a layout") {
  Tensor strided = floats({2}, {1, 2});
  strided.strides = Strides{2};
  const auto kind = GENERATE(Failure::Kind::Rejection, Failure::Kind::Unsupported);
  FakeTarget target{[&](const Case& called, const CallOptions&) -> Observation {
    if (!first_tensor(called).strides) return returns(floats({2}, {-1, -2}));
    return {.failure = Failure{kind, "RuntimeError", "this type of stride is not supported"}};
  }};
  CHECK(target.symptoms("layout", make_case("neg", {strided})) == "rejects-valid");
}

TEST_CASE("layout: tiny, great and non-finite inputs excuse no difference") {
  const double extreme = GENERATE(as<double>(), 1e-5, 1e4, NAN, INFINITY);
  const Case call = make_case("custom::every_type", {floats({2}, {extreme, 2}), List{}, extreme});
  CHECK(judge_layout(call, floats({2}, {NAN, 2}), floats({2}, {NAN, 2})) == "quiet");
  CHECK(judge_layout(call, floats({2}, {NAN, 2}), floats({2}, {NAN, 3})) == "value");
  CHECK(judge_layout(call, floats({2}, {NAN, 2}), floats({2}, {0, 2})) == "value");
}

TEST_CASE("layout: a sum that can overflow excuses an infinity, and no finite difference") {
  const Case call = unary_of(floats({2}, {3e38, 3e38}));
  CHECK(judge_layout(call, floats({2}, {1, 2}), floats({2}, {INFINITY, 2})) == "quiet");
  CHECK(judge_layout(call, floats({2}, {1, 2}), floats({2}, {INFINITY, 3})) == "value");
}

TEST_CASE("layout: a dropout of zero draws nothing") {
  const auto judge = [](double dropout) {
    const Case call = make_case("custom::attend", {floats({2}, {1, 2}), dropout});
    return judge_layout(call, floats({2}, {1, 2}), floats({2}, {1, 3}));
  };
  CHECK(judge(0.5) == "quiet");
  CHECK(judge(0) == "value");
}

TEST_CASE("an inner step that trips is an internal error, unless an oracle says more") {
  FakeTarget target = always(fails(Failure::Kind::Rejection, "a list is indexed out of range"));
  const Case valid = make_case("neg", {floats({1}, {1})});
  CHECK(target.symptoms("none", valid) == "internal-error");
  CHECK(target.symptoms("reference", valid) == "rejects-valid");
}

TEST_CASE("layout: a long sum may drift with its order, by no more than its length allows") {
  const auto judge = [](std::int64_t length, double if_strided) {
    Tensor strided = Tensor::zeros(DType::Float32, {length});
    strided.strides = Strides{2};
    FakeTarget target{[&](const Case& called, const CallOptions&) {
      return returns(floats({}, {first_tensor(called).strides ? if_strided : 1000}));
    }};
    return target.symptoms("layout", unary_of(strided));
  };
  CHECK(judge(256, 1000.01) == "quiet");
  CHECK(judge(256, 1000.1) == "value");
  CHECK(judge(4, 1000.01) == "value");
}

TEST_CASE("batch: an empty batch gives the matching shape, or a deliberate rejection") {
  const auto judge = [](const Observation& if_empty) {
    FakeTarget target{[&](const Case& called, const CallOptions&) {
      return first_tensor(called).numel() == 0 ? if_empty : returns(first_tensor(called));
    }};
    return target.symptoms("batch", unary_of(floats({0, 4}, {})));
  };
  CHECK(judge(returns(floats({0, 4}, {}))) == "quiet");
  CHECK(judge(fails(Failure::Kind::Rejection)) == "quiet");
  CHECK(judge(returns(floats({0}, {}))) == "shape");
  CHECK(judge(fails(Failure::Kind::Rejection, "an inner reshape is ambiguous")) == "rejects-valid");
}

}  // namespace atenfuzz::testing
