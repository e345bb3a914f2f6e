// The CUDA backend. Where there is a GPU, every call in every other test is made on it too.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>
#include <utility>

#include "reference_impl/cpu/device.hpp"
#include "reference_impl/cuda/grid.hpp"
#include "reference_impl/tests/agreement.hpp"
#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

TEST_CASE("the threads of a grid visit what the CPU's loop visits, once each") {
  constexpr std::int64_t kBlock = cuda::kBlockSize;
  const Shape shape = GENERATE(Shape{}, Shape{0}, Shape{3, 0, 2}, Shape{kBlock - 1}, Shape{kBlock},
                               Shape{kBlock + 1}, Shape{2, kBlock}, Shape{7, 1, 11, 13});
  const IndexSpace space(shape);
  using Visits = std::vector<std::pair<Index, std::int64_t>>;
  const auto recorder = [](Visits& visits) {
    return [&visits](const Index& at, std::int64_t position) { visits.emplace_back(at, position); };
  };
  Visits by_loop;
  cpu::Device().launch(space, recorder(by_loop));
  Visits by_grid;
  for (unsigned block = 0; block < cuda::block_count(space); ++block) {
    const std::size_t before = by_grid.size();
    for (unsigned thread = 0; thread < cuda::kBlockSize; ++thread) {
      cuda::run_thread(space, recorder(by_grid), block, thread);
    }
    CHECK(by_grid.size() > before);
  }
  CHECK(std::ssize(by_loop) == numel(shape));
  CHECK(by_grid == by_loop);
}

TEST_CASE("a thread's position does not wrap at 32 bits") {
  const IndexSpace space(Shape{3, std::int64_t{1} << 31});
  Index visited{};
  const auto visit = [&](const Index& at, std::int64_t) { visited = at; };
  cuda::run_thread(space, visit, cuda::block_count(space) - 1, cuda::kBlockSize - 1);
  CHECK(visited == Index{2, INT32_MAX});
}

TEST_CASE("two backends may differ within their bounds, and in nothing else") {
  using Kind = Expectation::Kind;
  const auto of = [](Expectation element, DType dtype = DType::Float32, Shape shape = {1}) {
    return Answer(Outputs{{{dtype, std::move(shape), {element}}}});
  };
  const Answer near_one = of({{0, 1}, 0.1, Kind::Bounded});
  CHECK_FALSE(disagreement(near_one, of({{0, 1.15}, 0.1, Kind::Bounded})));
  CHECK_FALSE(disagreement(of({{0, kNan}}), of({{0, -kNan}})));
  CHECK_FALSE(disagreement(of({{0, kInfinity}}), of({{0, kInfinity}})));
  CHECK(disagreement(near_one, of({{0, 1.25}, 0.1, Kind::Bounded})) == "element 0 of output 0");
  CHECK(disagreement(near_one, of({{0, 1}})));
  CHECK(disagreement(of({{0, 1}}), of({{0, kNan}})));
  CHECK(disagreement(of({{1}}), of({{2}})));
  CHECK(disagreement(of({{0, 0.0}, 0, Kind::ExactSign}), of({{0, -0.0}, 0, Kind::ExactSign})));
  CHECK(disagreement(of({}), of({}, DType::Float64)) == "the dtype of output 0");
  CHECK(disagreement(of({}), of({}, DType::Float32, {})) == "the shape of output 0");
  CHECK(disagreement(of({}), Answer(Rejection{"a"})) == "the kind of answer");
  CHECK(disagreement(Answer(Rejection{"a"}), Answer(Rejection{"b"})) == "the rule");
}

TEST_CASE("the CUDA backend fills an output of many blocks", "[cuda]") {
  if (const auto reason = why_unavailable(Backend::Cuda)) SKIP(*reason);
  Values data(1001);
  std::iota(data.begin(), data.end(), 0);
  const Signature signature{"abs", {{"self", "Tensor"}}};
  const std::vector<Value> arguments = {longs({7, 11, 13}, data)};
  CHECK(values(only(find_overload(signature, Backend::Cuda)(arguments, kLatest))) == data);
}

}  // namespace atenfuzz::reference::testing
