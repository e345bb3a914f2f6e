// Each exemption excuses what it names, and no fault beside it.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "harness/case/schema_text.hpp"
#include "harness/oracle/reference_call.hpp"
#include "harness/tests/fake_target.hpp"

namespace atenfuzz::testing::exempt {
namespace {

using reference::Exemption;

constexpr std::string_view kOverloads[] = {
    "_foreach_add.List(Tensor[] self, Tensor[] other, *, Scalar alpha=1) -> Tensor[]",
    "_linalg_det(Tensor A) -> (Tensor result, Tensor LU, Tensor pivots)",
    "allclose(Tensor self, Tensor other, float rtol=1e-05, float atol=1e-08) -> bool",
    "angle(Tensor self) -> Tensor",
    "as_strided(Tensor(a) self, int[] size, int[] stride) -> Tensor(a)",
    "bitwise_left_shift.Tensor(Tensor self, Tensor other) -> Tensor",
    "cat(Tensor[] tensors, int dim=0) -> Tensor",
    "eq.Scalar(Tensor self, Scalar other) -> Tensor",
    "fill.Scalar(Tensor self, Scalar value) -> Tensor",
    "fmod.Tensor(Tensor self, Tensor other) -> Tensor",
    ("grid_sampler_2d(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, "
     "bool align_corners) -> Tensor"),
    "hardtanh(Tensor self, Scalar min_val, Scalar max_val) -> Tensor",
    "isin(Tensor elements, Tensor test_elements, *, bool assume_unique=False) -> Tensor",
    "lerp.Scalar(Tensor self, Tensor end, Scalar weight) -> Tensor",
    "linalg_cholesky(Tensor self) -> Tensor",
    "linalg_lu_solve(Tensor LU, Tensor pivots, Tensor B, *, bool left=True) -> Tensor",
    "linalg_ldl_solve(Tensor LD, Tensor pivots, Tensor B, *, bool hermitian=False) -> Tensor",
    "logdet(Tensor self) -> Tensor",
    "max_unpool2d(Tensor self, Tensor indices, int[2] output_size) -> Tensor",
    "mul.Tensor(Tensor self, Tensor other) -> Tensor",
    "mvlgamma(Tensor self, int p) -> Tensor",
    "neg.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)",
    "numpy_T(Tensor(a) self) -> Tensor(a)",
    "pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor",
    "reflection_pad1d(Tensor self, int[2] padding) -> Tensor",
    "resize_(Tensor(a!) self, int[] size) -> Tensor(a!)",
    ("scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask, "
     "float dropout_p) -> Tensor"),
    "searchsorted.Tensor(Tensor sorted_sequence, Tensor self) -> Tensor",
    "signbit(Tensor self) -> Tensor",
    "sort.stable(Tensor self, *, bool? stable, int dim=-1) -> (Tensor values, Tensor indices)",
    "special_zeta(Tensor self, Tensor other) -> Tensor",
    "sum.dim_IntList(Tensor self, int[1]? dim) -> Tensor",
    "to.dtype(Tensor(a) self, ScalarType dtype) -> Tensor(a)",
    "view_as_complex(Tensor(a) self) -> Tensor(a)",
};

Case call(std::string_view op, List args) {
  static const Catalog overloads([] {
    std::vector<Schema> schemas;
    for (const std::string_view text : kOverloads) {
      schemas.push_back(parse_schema(fmt::format("aten::{}", text)).value());
    }
    return schemas;
  }());
  return make_case(op, std::move(args), overloads);
}

Tensor vec(const std::vector<double>& values, DType dtype = DType::Float32) {
  return with_dtype(floats({std::ssize(values)}, values), dtype);
}

/// A case, what a target does with it, and what an oracle must say of that.
struct Scene {
  Case test_case;
  FakeTarget target;
  std::string symptoms = "quiet";
  bool uses_exemption = symptoms == "quiet";
  std::string oracle = "reference";
};

using Scenes = std::vector<Scene>;

List reference_outputs(const Case& test_case) {
  INFO(text_of(test_case));
  const auto overload = find_reference(test_case.schema(), reference::Backend::Cpu);
  REQUIRE(overload);
  const ReferenceCall asked(overload, test_case.last(), target_on("cpu").release);
  List outputs;
  for (const auto& expected : std::get<reference::Outputs>(asked.answer()).tensors) {
    Tensor output = Tensor::zeros(expected.dtype, expected.shape);
    for (std::int64_t i = 0; i < output.numel(); ++i) output.set(i, expected.elements[i].value);
    outputs.emplace_back(std::move(output));
  }
  return outputs;
}

/// Changes one element a little. The position counts through all the outputs.
List spoiled(List outputs, std::int64_t position) {
  for (Tensor* output : tensors_in(outputs)) {
    if (0 <= position && position < output->numel()) {
      const Number old = output->at(position);
      const double nearby = old.real - (std::max(1.0, std::fabs(old.real)) / 100);
      output->set(position,
                  {.integer = old.integer ^ 1, .real = std::isfinite(old.real) ? nearby : 1});
    }
    position -= output->numel();
  }
  return outputs;
}

/// `marks` has an `x` for each element that may be garbage, and a dot for each that may not. The
/// right outputs are the reference's, unless it judges them by a property and they are given.
Scenes elements(const Case& test_case, std::string_view marks, List outputs = {}) {
  if (outputs.empty()) outputs = reference_outputs(test_case);
  for (std::int64_t i = 0; i < std::ssize(marks); ++i) {
    if (marks[i] == 'x') outputs = spoiled(outputs, i);
  }
  Scenes scenes = {
      {test_case, always({.outputs = outputs}), "quiet", std::ranges::count(marks, 'x') > 0}};
  for (std::int64_t i = 0; i < std::ssize(marks); ++i) {
    if (marks[i] == 'x') continue;
    scenes.push_back({test_case, always({.outputs = spoiled(outputs, i)}), "value"});
  }
  auto& first = outputs.front().as<Tensor>();
  first.shape.push_back(1);
  scenes.push_back({test_case, always({.outputs = outputs}), "shape"});
  first.shape.pop_back();
  first = with_dtype(first, DType::Int16);
  scenes.push_back({test_case, always({.outputs = outputs}), "dtype"});
  return scenes;
}

/// The first call may be rejected, and its nearest neighbour may not.
Scenes rejection(const Case& open, const Case& nearest) {
  const FakeTarget target = always(fails(Failure::Kind::Rejection));
  return {{open, target}, {nearest, target, "rejects-valid"}};
}

/// The first call may even trip an assert, and its nearest neighbour may not.
Scenes crash(const Case& open, const Case& nearest) {
  const FakeTarget target = always(fails(Failure::Kind::Assert, "a.cpp: x"));
  return {{open, target}, {nearest, target, "internal-assert"}};
}

Scenes judged_by(const std::string& oracle, Scenes scenes) {
  for (Scene& scene : scenes) scene.oracle = oracle;
  return scenes;
}

/// A sort that swaps the indices of two equal elements if its input is strided.
Scenes ties() {
  Tensor self = vec({1, 1});
  self.strides = Strides{2};
  const FakeTarget target{[](const Case& called, const CallOptions&) -> Observation {
    const double first = first_tensor(called).strides ? 1 : 0;
    return {.outputs = {vec({1, 1}), vec({first, 1 - first}, DType::Int64)}};
  }};
  return judged_by("layout", {{call("sort.stable", {self, false}), target},
                              {call("sort.stable", {self, true}), target, "value"}});
}

Scenes undeclared_writes() {
  const auto writes = [](const char* place) {
    return always({.damage = Damage{Damage::Symptom::WritesReadOnly, place}});
  };
  const Case any = make_case("custom::unary", {vec({1})});
  return judged_by("memory",
                   {{any, writes("running_mean")}, {any, writes("weight"), "writes-read-only"}});
}

/// A function that gives an infinity and a 7 for a dense [0, 1].
Scenes sparse_results() {
  const Case program =
      parse_program(R"({"inputs": {"x": {"dtype": "float32", "shape": [2], "data": [0, 1]}},
      "calls": [{"op": "to_sparse", "args": {"self": {"input": "x"}}},
                {"op": "custom::unary", "args": {"self": {"result": 0}}}]})");
  const auto gives = [](const Tensor& if_sparse) {
    return FakeTarget{[=](const Case& called, const CallOptions&) {
      if (called.schema().name == "to_sparse") return returns(first_tensor(called));
      if (!called.is_program()) return returns(vec({INFINITY, 7}));
      Observation observed = returns(if_sparse);
      observed.before.rows = {{{first_tensor(called)}},
                              {{first_tensor(called), {.form = Form::Coo}}}};
      return observed;
    }};
  };
  return judged_by("dense", {{program, gives(vec({0, 7}))},
                             {program, gives(vec({0, 0})), "value"},
                             {program, gives(vec({3, 7})), "value"}});
}

struct Row {
  Exemption exemption;
  Scenes scenes;
};

std::vector<Row> table() {
  using enum Exemption;
  using enum DType;
  const Tensor pair = vec({1, 2});
  const Tensor one = floats({1, 1}, {1});
  const Tensor identity = floats({2, 2}, {1, 0, 0, 1});
  const auto laid_out = [](Tensor tensor, Strides strides, std::int64_t offset = 0) {
    tensor.strides = std::move(strides);
    tensor.offset = offset;
    return tensor;
  };
  Tensor borrowed = vec({});
  borrowed.origin = Origin::NumPy;

  const auto into = [&](const Tensor& out) { return call("neg.out", {pair, out}); };
  const auto det = [](double first) { return call("_linalg_det", {floats({1, 1}, {first})}); };
  const auto solve = [&](double pivot) {
    return call("linalg_lu_solve", {identity, vec({pivot, 2}, Int32), identity});
  };
  const auto solve_ldl = [&](double second) {
    return call("linalg_ldl_solve", {identity, vec({-2, second}, Int32), identity});
  };
  const auto fill = [](int value) { return call("fill.Scalar", {vec({0}, Int8), value}); };
  const auto isin = [](DType dtype) { return call("isin", {vec({1}, dtype), vec({1}, dtype)}); };
  const auto allclose = [&](DType dtype) { return call("allclose", {pair, vec({1, 2}, dtype)}); };
  const auto cat = [](int dim) { return call("cat", {List{vec({})}, dim}); };
  const auto add_each = [&](const Tensor& other) {
    return call("_foreach_add.List", {List{pair}, List{other}});
  };
  const auto clamp = [](double low) { return call("hardtanh", {vec({0, NAN}), low, 1}); };
  const auto pad = [](Shape shape) {
    return call("reflection_pad1d", {floats(std::move(shape), {}), List{1, 1}});
  };
  const auto as_complex = [&](int offset) {
    return call("view_as_complex", {laid_out(pair, {1}, offset)});
  };
  const auto attend = [&](double dropout) {
    return call("scaled_dot_product_attention", {one, one, one, None{}, dropout});
  };

  return {
      {SignedOverflow, elements(call("mul.Tensor", {vec({64, -64}, Int8), 2}), "x.")},
      {IntegerDivisionByZero,
       elements(call("fmod.Tensor", {vec({7}, Int32), vec({0, 4}, Int32)}), "x.")},
      {NegativeIntegerPower,
       elements(call("pow.Tensor_Tensor", {vec({2}, Int32), vec({-1, 0}, Int32)}), "x.")},
      {ShiftCount,
       elements(call("bitwise_left_shift.Tensor", {vec({1}, UInt8), vec({8, 7}, UInt8)}), "x.")},
      {FloatToInteger, elements(call("to.dtype", {vec({128, 127.5}), Int8}), "x.")},
      {IntermediateOverflow,
       elements(call("sum.dim_IntList",
                     {floats({2, 3}, {3e38, 3e38, -3e38, 1e38, 1e38, -1e38}), List{1}}),
                "x.")},
      {OverflowThreshold,
       elements(call("mul.Tensor", {vec({FLT_MAX}), vec({1 + FLT_EPSILON, 1, 2})}), "x..")},
      {OperandPrecision, elements(call("eq.Scalar", {vec({0.1, 0.1000001}), 0.1}), "x.")},
      {EvaluationOrder, elements(call("lerp.Scalar", {vec({INFINITY, 1e38}), pair, 0.75}), "x.")},
      {ComplexNonFinite, elements(call("mul.Tensor", {vec({INFINITY, 1e38}, Complex64), 2}), "x.")},
      {SignOfNan, elements(call("signbit", {vec({NAN, -0.0})}), "x.")},
      {NanOrder, elements(clamp(NAN), "x.")},
      {AtAJump, elements(call("angle", {vec({-0.0, 0.0, -FLT_MIN})}), "x..")},
      {PixelBoundary,
       elements(call("grid_sampler_2d", {floats({1, 1, 1, 2}, {INFINITY, 1}),
                                         floats({1, 1, 2, 2}, {1e-9, 0, 0.01, 0}), 1, 0, true}),
                "x.")},
      {OutsideDomain, elements(call("mvlgamma", {vec({0.5, 0.51}), 2}), "x.")},
      {UnknownAccuracy, elements(call("special_zeta", {vec({101, 100}), vec({1})}), "x.")},

      {NonFiniteLinearAlgebra,
       elements(call("logdet", {floats({2, 1, 1}, {NAN, 1})}), "x.", {vec({0, 0})})},
      {NonFiniteLinearAlgebra, crash(det(INFINITY), det(FLT_MAX))},
      {PivotValues, crash(solve(3), solve(2))},
      {PivotValues, crash(solve_ldl(2), solve_ldl(-2))},
      {IllConditioned,
       elements(call("logdet", {floats({2, 2, 2}, {1, 1, 1, 1 + FLT_EPSILON, 1, 1, 1, 2})}), "x.",
                {vec({0, 0})})},
      {NotHermitian,
       elements(call("linalg_cholesky", {floats({2, 2, 2}, {4, 1, 0, 4, 4, 0, 0, 4})}), "xxxx....",
                {floats({2, 2, 2}, {0, 0, 0, 0, 2, 0, 0, 2})})},
      {ScalarOutOfRange, rejection(fill(128), fill(127))},
      {UndefinedForDType, rejection(isin(Bool), isin(UInt8))},
      {UndefinedForDType, elements(isin(Bool), ".")},
      {UndocumentedPromotion, rejection(allclose(Float64), allclose(Float32))},
      {Deprecated, rejection(call("numpy_T", {pair}), call("numpy_T", {one}))},
      {Deprecated, elements(call("numpy_T", {pair}), "..")},
      {UnusedArgument, rejection(cat(1), cat(0))},
      {ForeachOperands, rejection(add_each(vec({1})), add_each(pair))},
      {ForeachOperands, elements(add_each(vec({1})), "..")},
      {UndocumentedCall, rejection(clamp(2), clamp(1))},
      {UndocumentedCall, elements(clamp(2), "..")},
      {DeliberateCheck, rejection(pad({1, 0, 2}), pad({0, 1, 2}))},
      {UnsortedInput,
       elements(call("searchsorted.Tensor", {identity, floats({2, 1}, {1, 1})}), "x.")},
      {BrokenAssumption, elements(call("isin", {vec({1, 1, 2}), pair, true}), "xx.")},
      {SurroundingStorage, elements(call("as_strided", {pair, List{3}, List{1}}), "..x")},
      {Reinterpretation, rejection(as_complex(1), as_complex(2))},
      {Reinterpretation, elements(as_complex(1), ".")},

      {DestinationDType, rejection(into(vec({0, 0}, Float64)), into(pair))},
      {DestinationDType, elements(into(vec({0, 0}, Float64)), "..")},
      {OverlappingWrite, elements(into(laid_out(vec({0, 0}), {0})), "xx")},
      {OverlappingWrite, elements(into(laid_out(vec({0, 0}), {2})), "..")},
      {OutResize, rejection(into(vec({0})), into(vec({})))},
      {OutResize, elements(into(vec({0})), "..")},
      {BorrowedStorage, rejection(into(borrowed), into(vec({})))},

      {UnwrittenContents, elements(call("resize_", {pair, List{3}}), "..x")},
      {RandomValues, elements(attend(0.5), "x")},
      {RandomValues, elements(attend(0), ".")},
      {TiedIndices, ties()},
      {RepeatedIndices,
       elements(call("max_unpool2d", {floats({1, 1, 3}, {1, 2, 3}),
                                      with_dtype(floats({1, 1, 3}, {0, 0, 1}), Int64), List{1, 2}}),
                "x.")},
      {AuxiliaryOutput, elements(det(2), ".xxxx", {floats({}, {2}), pair, pair})},
      {RunningStatistics, undeclared_writes()},
      {UnstoredZeros, sparse_results()},
  };
}

}  // namespace

TEST_CASE("every exemption is counted when it is used, and a fault beside it is still reported") {
  std::vector<Row> rows = table();
  for (const reference::ExemptionInfo& info : reference::exemptions()) {
    INFO(info.name);
    bool excuses = false;
    bool reports = false;
    for (auto& [exemption, scenes] : rows) {
      if (exemption != info.exemption) continue;
      for (auto& [test_case, target, symptoms, uses_exemption, oracle] : scenes) {
        INFO(text_of(test_case));
        CHECK(target.symptoms(oracle, test_case) == symptoms);
        excuses |= uses_exemption;
        reports |= symptoms != "quiet";
        if (symptoms != "quiet") continue;
        const std::uint64_t bit = std::uint64_t{uses_exemption} << static_cast<int>(exemption);
        CHECK(target.examine(oracle, test_case).exemptions == bit);
      }
    }
    CHECK(excuses);
    CHECK(reports);
  }
}

}  // namespace atenfuzz::testing::exempt
