// Mutations know the domain, and whatever they make is a case that can be stored.
#include "harness/generate/mutator.hpp"

#include <set>

#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/case/write_json.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

struct Mutating {
  explicit Mutating(std::string_view op) : mutator(*catalog().find(op), context) {}

  TargetInfo target = target_on("cpu");
  GeneratorContext context{
      .catalog = catalog(), .target = target, .max_elements = 200, .run = [](const Case& probe) {
        return returns(first_tensor(probe));
      }};
  Mutator mutator;
  Rng rng{1};
};

Call sum_of_matrices() {
  return make_case("add.Tensor",
                   {floats({2, 3}, {1, 2, 3, 4, 5, 6}), floats({2, 3}, {6, 5, 4, 3, 2, 1})})
      .last();
}

/// The shapes that both operands have together, among many children.
template <class Mutate>
std::set<Shape> shared_shapes(const Mutate& mutate) {
  std::set<Shape> shapes;
  for (int i = 0; i < 1500; ++i) {
    const Call child = mutate();
    const auto tensors = tensors_in(child.args);
    if (tensors.size() == 2 && tensors[0]->shape == tensors[1]->shape) {
      shapes.insert(tensors[0]->shape);
    }
  }
  return shapes;
}

}  // namespace

TEST_CASE(
    "pushing to an edge empties a dimension in every tensor that shares it, or drops them all") {
  Mutating with("add.Tensor");
  const auto shapes =
      shared_shapes([&] { return with.mutator.push_to_edge(sum_of_matrices(), with.rng); });
  CHECK(shapes.contains({0, 3}));
  CHECK(shapes.contains({2, 0}));
  CHECK(shapes.contains({}));
}

TEST_CASE("a variation stretches a shared dimension to either side of a vector's width") {
  Mutating with("add.Tensor");
  const auto shapes = shared_shapes([&] { return with.mutator.vary(sum_of_matrices(), with.rng); });
  for (const std::int64_t size : {15, 16, 17}) {
    CHECK((shapes.contains({2, size}) || shapes.contains({size, 3})));
  }
}

TEST_CASE("retyping changes every tensor of the leading dtype, and keeps the values") {
  Mutating with("add.Tensor");
  const Call child = with.mutator.retype(sum_of_matrices(), DType::Int8, with.rng).value_or(Call{});
  REQUIRE(tensors_in(child.args).size() == 2);
  for (const Tensor* tensor : tensors_in(child.args)) CHECK(tensor->dtype == DType::Int8);
  CHECK(tensors_in(child)[0]->at(5).integer == 6);
  CHECK_FALSE(with.mutator.retype(sum_of_matrices(), DType::Float32, with.rng));
}

TEST_CASE("arguments are carried over to a sibling, which gets the destination that it needs") {
  Mutating with("neg.out");
  const Call donor = sum_of_matrices();
  const Call child = with.mutator.carry_over(donor, with.rng).value_or(donor);
  REQUIRE(child.schema->op == "aten::neg.out");
  CHECK(*child.find("self") == *donor.find("self"));

  CHECK(child.find("out")->is<Tensor>());
}

TEST_CASE("a crossover takes some arguments from each parent") {
  Mutating with("add.Tensor");
  const Call donor = make_case("add.Tensor", {floats({1}, {7}), floats({}, {8})}).last();
  const Call parent = sum_of_matrices();
  bool has_mixed = false;
  for (int i = 0; i < 20; ++i) {
    const Call child = with.mutator.splice(parent, donor, with.rng).value_or(parent);
    has_mixed = has_mixed || (child.args[0] == parent.args[0] && child.args[1] == donor.args[1]);
  }
  CHECK(has_mixed);
}

TEST_CASE("a call of another overload is imitated, with the parent's arguments for the rest") {
  Mutating with("add.Tensor");
  const Call model = make_case("neg", {floats({0}, {})}).last();
  const Call parent = sum_of_matrices();
  const Parents parents{.same = [&] { return std::optional(Case(parent)); }};
  bool has_mixed = false;
  for (int i = 0; i < 20; ++i) {
    const std::optional<Case> child = with.mutator.imitate(model, parents, with.rng);
    if (!child) continue;
    CHECK(child->last().args[0] == model.args[0]);
    has_mixed = has_mixed || child->last().args[1] == parent.args[1];
  }
  CHECK(has_mixed);
}

TEST_CASE("every descendant stays within the limit, and survives being stored") {
  for (const Schema& schema : catalog().schemas()) {
    Mutating with(schema.op);
    const Mutator& mutator = with.mutator;
    Call line;
    for (int generation = 0; generation < 300; ++generation) {
      line = generation % 10 == 0  ? mutator.builder().build(mutator.any_theme(with.rng), with.rng)
             : generation % 3 == 0 ? mutator.push_to_edge(line, with.rng)
                                   : mutator.vary(line, with.rng);
      const Json stored = to_json(Case(line));
      INFO(compact(stored));
      for (const Tensor* tensor : tensors_in(line.args)) REQUIRE(tensor->numel() <= 200);
      REQUIRE(text_of(read_case(Field(stored, "case"), catalog())) == text_of(Case(line)));
    }
  }
}

}  // namespace atenfuzz::testing
