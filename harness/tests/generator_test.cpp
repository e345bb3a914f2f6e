// The generator reaches its edges on every seed, and not by luck.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/case/wire.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

/// Each test that calls this runs once for each of several seeds.
std::vector<Case> on_any_seed(std::string_view op, std::uint64_t count) {
  return generate(op, count, GENERATE(0, 1, 2, 3, 4));
}

template <class Predicate>
bool any_first_tensor(const std::vector<Case>& cases, Predicate predicate) {
  return std::ranges::any_of(cases, [&](const Case& made) {
    return !tensors_in(made).empty() && predicate(first_tensor(made));
  });
}

}  // namespace

TEST_CASE("a zero appears in each position of a shape, and in several at once") {
  std::set<std::string> patterns;
  for (const Case& made : on_any_seed("custom::unary", 300)) {
    std::string pattern;
    for (const std::int64_t size : first_tensor(made).shape) pattern += size == 0 ? '0' : 'n';
    patterns.insert(pattern);
  }
  for (const char* wanted : {"0", "0n", "n0", "0nn", "n0n", "nn0", "nnn"}) {
    INFO(wanted);
    CHECK(patterns.contains(wanted));
  }
  CHECK(std::ranges::any_of(
      patterns, [](const std::string& pattern) { return std::ranges::count(pattern, '0') > 1; }));
}

TEST_CASE("shapes cross vector widths, and the grain size where the limit allows") {
  std::set<std::int64_t> sizes;
  std::int64_t most = 0;
  for (const Case& made : generate("custom::unary", 3000, 0, 100'000)) {
    sizes.insert(first_tensor(made).shape.begin(), first_tensor(made).shape.end());
    most = std::max(most, first_tensor(made).numel());
  }
  for (const std::int64_t size : {7, 8, 9, 15, 16, 17, 32, 33, 64}) CHECK(sizes.contains(size));
  CHECK(most > 32'768);
  CHECK(most <= 100'000);
}

TEST_CASE("[], [0] and [1] all appear in a short run, and meet each other in a longer one") {
  const std::vector<Case> cases = on_any_seed("add.Tensor", 2000);
  const std::vector<Case> first(cases.begin(), cases.begin() + 200);
  std::set<std::pair<Shape, Shape>> pairs;
  for (const Case& made : cases) {
    if (const auto tensors = tensors_in(made); tensors.size() == 2) {
      pairs.insert(std::minmax(tensors[0]->shape, tensors[1]->shape));
    }
  }
  for (const Shape& shape : {Shape{}, Shape{0}, Shape{1}}) {
    INFO(fmt::format("{}", shape));
    CHECK(any_first_tensor(first, [&](const Tensor& tensor) { return tensor.shape == shape; }));
  }
  CHECK(pairs.contains({{}, {0}}));
  CHECK(pairs.contains({{}, {1}}));
  CHECK(pairs.contains({{0}, {1}}));
}

TEST_CASE("every dtype appears, and each of NumPy's as an empty array") {
  const std::vector<Case> cases = on_any_seed("custom::unary", 2000);
  for (const DType dtype : target_on("cpu").dtypes) {
    INFO(name(dtype));
    CHECK(any_first_tensor(cases, [&](const Tensor& tensor) { return tensor.dtype == dtype; }));
    CHECK(any_first_tensor(cases, [&](const Tensor& tensor) {
            return tensor.dtype == dtype && tensor.origin == Origin::NumPy && tensor.numel() == 0;
          }) == numpy_has(dtype));
  }
}

TEST_CASE("operands of different dtypes appear, and so do Python scalars") {
  const std::vector<Case> cases = on_any_seed("add.Tensor", 300);
  CHECK(std::ranges::any_of(cases, [](const Case& made) {
    const auto tensors = tensors_in(made);
    return tensors.front()->dtype != tensors.back()->dtype;
  }));
  CHECK(std::ranges::any_of(cases,
                            [](const Case& made) { return !made.last().args[1].is<Tensor>(); }));
}

TEST_CASE("expanded, transposed and offset views appear") {
  const std::vector<Case> cases = on_any_seed("custom::unary", 300);
  CHECK(any_first_tensor(cases, [](const Tensor& tensor) {
    return tensor.numel() > 1 && std::ranges::count(tensor.actual_strides(), 0) > 0;
  }));
  CHECK(any_first_tensor(cases, [](const Tensor& tensor) {
    return tensor.numel() > 1 && !std::ranges::is_sorted(tensor.actual_strides(), std::greater{});
  }));
  CHECK(any_first_tensor(cases, [](const Tensor& tensor) { return tensor.offset > 0; }));
}

TEST_CASE("empty lists appear") {
  const std::vector<Case> cases = on_any_seed("cat", 300);
  CHECK(std::ranges::any_of(cases,
                            [](const Case& made) { return made.last().args[0] == Value(List{}); }));
}

TEST_CASE("most dims are in range, and some are at and just past each end") {
  const std::vector<Case> cases = on_any_seed("custom::along", 300);
  std::set<std::string> seen;
  std::size_t in_range = 0;
  for (const Case& made : cases) {
    const std::int64_t rank = std::max<std::int64_t>(first_tensor(made).rank(), 1);
    const auto dim = made.last().find("dim")->as<std::int64_t>();
    in_range += dim >= -rank && dim < rank ? 1 : 0;
    if (dim == -rank - 1) seen.insert("before the first");
    if (dim == -rank) seen.insert("first");
    if (dim == rank - 1) seen.insert("last");
    if (dim == rank) seen.insert("past the last");
  }
  CHECK(seen == std::set<std::string>{"before the first", "first", "last", "past the last"});
  CHECK(in_range > cases.size() * 3 / 4);
}

TEST_CASE("a seed always gives the same cases, and another seed gives others") {
  const auto encoded = [](std::uint64_t seed) {
    std::string bytes;
    for (const Case& made : generate("custom::every_type", 200, seed)) bytes += encode(made);
    return stable_hash(bytes);
  };
  const std::uint64_t first = encoded(1);
  CHECK(encoded(2) != first);
  CHECK(encoded(1) == first);
}

TEST_CASE("no tensor has more elements than the limit") {
  const std::string op = GENERATE("add.Tensor", "cat", "neg.out", "custom::every_type");
  const std::int64_t limit = GENERATE(1, 7, 125);
  std::int64_t most = 0;
  for (const Case& made : generate(op, 400, 0, limit)) {
    for (const Tensor* tensor : tensors_in(made)) most = std::max(most, tensor->numel());
  }
  INFO(op);
  CHECK(most <= limit);
  CHECK(most > limit / 2);
}

}  // namespace atenfuzz::testing
