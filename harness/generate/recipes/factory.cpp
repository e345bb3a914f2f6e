// Operators that make tensors from numbers, at random or not.
#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

void range(Draft& draft) {
  const auto [count] = draft.sizes<1>();
  const bool has_start = draft.has("start");
  const double start = has_start ? draft.rng.pick({0.0, 0.0, 1.0, -2.0}) : 0;
  const bool is_whole = is_integral(draft.theme.dtype) || draft.rng.one_in(2);
  const double uneven = is_whole ? 3 : 0.3;
  const double step = draft.has("step") ? draft.rng.pick({1.0, -1.0, uneven, -uneven}) : 1;
  // The end need not be a whole number of steps away.
  const double steps = static_cast<double>(count) - (count > 0 && draft.rng.one_in(2) ? 0.5 : 0);
  for (const auto& [name, value] :
       {std::pair("start", start), {"end", start + (step * steps)}, {"step", step}}) {
    draft.set(name, is_whole ? Value(static_cast<std::int64_t>(value)) : value);
  }
}

void evenly_spaced(Draft& draft) {
  draft.set_tensor("start", {});
  draft.set_tensor("end", {});
  draft.set("steps", draft.sizes<1>()[0]);
  draft.set("dtype", draft.theme.dtype);
}

void matrix_sizes(Draft& draft) {
  const auto [rows, columns] = draft.sizes<2>();
  draft.set("n row", rows);
  draft.set("m col", columns);
}

void permuted(Draft& draft) {
  const Shape shape = draft.shape();
  draft.set("size", shape);
  draft.set("physical_layout", draft.permutation(std::ssize(shape)));
}

void random_integers(Draft& draft) {
  const std::int64_t high = draft.theme.dtype == DType::Bool ? 2 : draft.rng.pick({1, 2, 10, 100});
  draft.set_tensor("self", draft.shape());
  draft.set("low from", draft.rng.below(high));
  draft.set("high", Draft::shaped({}, Shape{high}));
  draft.offer("high to", high);
}

/// Distributions whose parameters are probabilities, or at least positive.
void distribution(Draft& draft) {
  const Shape shape = draft.is("multinomial") ? draft.shape(1, 2) : draft.shape();
  for (const char* name : {"self mean x", "p prob std alpha output", "total"}) {
    draft.set(name, draft.tensor(shape, draft.theme.dtype, Elements::Unit));
  }
  draft.set("count", draft.integers(shape, 0, 20, draft.theme.dtype));
  draft.set("num_samples", draft.rng.between(1, shape.empty() ? 1 : shape.back()));
}

void sobol(Draft& draft) {
  constexpr std::int64_t kBits = 30;
  const auto [dimension, count] = draft.sizes<2>();
  draft.set("dimension", dimension);
  draft.set("n", count);
  draft.set("sobolstate self", draft.integers({dimension, kBits}, 0, 1 << 20));
  if (draft.has("sobolstate")) draft.set("quasi self", draft.integers({dimension}, 0, 1 << 20));
  if (draft.has("ltm")) draft.set("ltm", draft.integers({dimension, kBits, kBits}, 0, 1));
  draft.offer("dtype", draft.theme.dtype);
}

/// A key is a seed and an offset.
void philox(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape(0, 3));
  draft.set("key", draft.integers(draft.has("self") ? Shape{2} : joined(shape, {2}), 0, 1000,
                                  DType::UInt64));
  draft.set("data", draft.integers({}, 0, 1000, DType::UInt64));
}

}  // namespace

const RecipeRows kFactoryRecipes = {
    {"arange range", range},
    {"linspace logspace", evenly_spaced},
    {"eye tril_indices triu_indices", matrix_sizes},
    {"empty_permuted", permuted},
    {"randint randint_like random", random_integers},
    {"bernoulli binomial multinomial normal poisson _standard_gamma* _sample_dirichlet "
     "_dirichlet_grad",
     distribution},
    {"_sobol_engine_*", sobol},
    {"_philox_*", philox},
};

}  // namespace atenfuzz
