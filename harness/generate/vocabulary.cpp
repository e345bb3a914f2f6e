#include "harness/generate/vocabulary.hpp"

#include <cmath>
#include <unordered_map>
#include <vector>

#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

/// The first row whose globs match both the argument's name and the operator's applies.
template <class T>
struct Row {
  std::string_view arguments;
  std::string_view operators;
  std::vector<T> values;
};

const std::vector<Row<std::string_view>>& word_rows() {
  static const std::vector<Row<std::string_view>> rows = {
      {"approximate", "*", {"none", "tanh"}},
      {"driver", "*lstsq", {"gels", "gelsy", "gelsd", "gelss"}},
      {"indexing", "*", {"ij", "xy"}},
      {"interpolation", "*", {"linear", "lower", "higher", "midpoint", "nearest"}},
      {"mode", "*qr*", {"reduced", "complete", "r"}},
      {"mode pad_mode", "*", {"constant", "reflect", "replicate", "circular"}},
      {"norm", "*", {"backward", "forward", "ortho"}},
      {"ord p", "*", {"fro", "nuc"}},
      {"padding", "*", {"valid", "same"}},
      {"padding_side side", "*", {"left", "right"}},
      {"reduce", "scatter scatter_", {"add", "multiply"}},
      {"reduce", "*segment_reduce*", {"sum", "prod", "mean", "max", "min"}},
      {"reduce", "index_reduce*", {"prod", "mean", "amax", "amin"}},
      {"reduce", "*", {"sum", "prod", "mean", "amax", "amin"}},
      {"rounding_mode", "*", {"floor", "trunc"}},
      {"UPLO", "*", {"L", "U"}},
      {"*", "*", {"text"}},
  };
  return rows;
}

const std::vector<Row<double>>& number_rows() {
  static const std::vector<Row<double>> rows = {
      {"reduction padding_mode normalization compute_mode", "*", {0, 1, 2}},
      {"level impl_index self_num_batch_dims", "*", {0}},
      {"mode", "hash_tensor", {0}},
      {"diagonal offset decimals", "*", {-2, -1, 0, 1, 2}},
      {"padding output_padding", "*", {0, 0, 1}},
      {"stride dilation", "*", {1, 1, 2}},
      {"correction", "*", {0, 1, 2, 0.5}},
      {"edge_order", "*", {1, 2}},
      {"n", "*polygamma* diff", {0, 1, 2, 3}},
      {"N", "linalg_vander", {2, 3, 4}},
      {"eps", "*", {1e-5, 0.1}},
      {"p", "geometric*", {0.25, 0.5}},
      {"p", "*dropout* bernoulli*", {0, 0.25, 0.5, 1}},
      {"p", "multi_margin_loss* mvlgamma* special_multigammaln", {1, 2}},
      {"p", "*[cp]dist*", {0, 0.5, 1, 2, 2, 3, INFINITY}},
      {"p ord", "renorm* _foreach_*", {0.5, 1, 2, 3, INFINITY}},
      {"p ord", "linalg_cond linalg_matrix_norm linalg_norm", {1, 2, -1, -2, INFINITY, -INFINITY}},
      {"p ord norm_type", "*", {0, 1, 2, 2, 3, 0.5, -1, INFINITY, -INFINITY}},
      {"dropout dropout_p", "*", {0, 0, 0, 0.5}},
      {"q momentum label_smoothing", "*", {0, 0.1, 0.5, 1}},
      {"beta1 beta2 dampening ratio averaging_const", "*", {0.5, 0.9}},
      // One limit is below every norm and one above most, so that both branches are taken.
      {"max_norm", "*", {-1, 0.5, 2, 100}},
      {"lambd maxnorm negative_slope", "*", {0.5, 1, 2}},
      {"from low lower min_val", "*", {-1, 0, 0.1}},
      {"to high upper max_val", "*", {0.5, 1, 2}},
      {"quant_min", "*", {0, -128}},
      {"quant_max", "*", {15, 127, 255}},
      {"min", "*sym_constrain_range*", {0}},
      {"max", "*sym_constrain_range*", {100}},
      {"size", "*sym_constrain_range*", {0, 1, 5}},
  };
  return rows;
}

/// Matching globs is slow, and the answer is asked for with every case.
template <class T>
std::span<const T> look_up(const std::vector<Row<T>>& rows, const Schema& schema,
                           const Parameter& parameter) {
  static std::unordered_map<std::string, std::span<const T>> answers;
  const auto [answer, is_new] = answers.try_emplace(schema.name + ' ' + parameter.name);
  for (auto row = rows.begin(); is_new && row != rows.end(); ++row) {
    if (matches_any_glob(parameter.name, row->arguments) &&
        matches_any_glob(schema.name, row->operators)) {
      return answer->second = row->values;
    }
  }
  return answer->second;
}

}  // namespace

std::span<const std::string_view> words_for(const Schema& schema, const Parameter& parameter) {
  return look_up(word_rows(), schema, parameter);
}

std::span<const double> numbers_for(const Schema& schema, const Parameter& parameter) {
  return look_up(number_rows(), schema, parameter);
}

bool holds_dim_names(const Parameter& parameter) {
  return parameter.type.kind == Type::Kind::String &&
         is_one_of(parameter.name,
                   {"dim", "dim0", "dim1", "dims", "start_dim", "out_dim", "names", "order"});
}

bool needs_other_backend(const Parameter& parameter) {
  return is_one_of(parameter.name, {"pin_memory", "check_pinning", "half_to_float"});
}

}  // namespace atenfuzz
