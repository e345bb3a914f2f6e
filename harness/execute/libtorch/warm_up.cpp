#include "harness/execute/libtorch/warm_up.hpp"

#include "harness/case/read_json.hpp"

namespace atenfuzz {
namespace {

/// MKL loads its BLAS and its vector maths on first use, and oneDNN compiles its matrix product.
constexpr std::string_view kCalls = R"([
  {"op": "mm", "args": {"self": {"dtype": "float32", "shape": [64, 64]},
                        "mat2": {"dtype": "float32", "shape": [64, 64]}}},
  {"op": "exp", "args": {"self": {"dtype": "float32", "shape": [64]}}},
  {"op": "lstm.input", "args": {
    "input": {"dtype": "float32", "shape": [2, 2, 2]},
    "hx": [{"dtype": "float32", "shape": [1, 2, 2]}, {"dtype": "float32", "shape": [1, 2, 2]}],
    "params": [{"dtype": "float32", "shape": [8, 2]}, {"dtype": "float32", "shape": [8, 2]}],
    "has_biases": false, "num_layers": 1, "dropout": 0, "train": false, "bidirectional": false,
    "batch_first": false}}
])";

}  // namespace

void warm_up_libraries(Target& target) {
  for (const Json& call : Json::parse(kCalls)) {
    target.run(read_case(Field(call, "the warm-up"), target.catalog()), {});
  }
}

}  // namespace atenfuzz
