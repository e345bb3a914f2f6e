#include "reference_impl/dispatch/names.hpp"

#include <algorithm>
#include <array>

namespace atenfuzz::reference {
namespace {

struct Alias {
  std::string_view name;
  std::string_view base;
};

constexpr auto kAliases = std::to_array<Alias>({
    {"__and__", "bitwise_and"},
    {"__or__", "bitwise_or"},
    {"__xor__", "bitwise_xor"},
    {"absolute", "abs"},
    {"arccos", "acos"},
    {"arccosh", "acosh"},
    {"arcsin", "asin"},
    {"arcsinh", "asinh"},
    {"arctan", "atan"},
    {"arctan2", "atan2"},
    {"arctanh", "atanh"},
    {"broadcast_to", "expand"},
    {"clip", "clamp"},
    {"concat", "cat"},
    {"concatenate", "cat"},
    {"divide", "div"},
    {"expand_copy", "expand"},
    {"fix", "trunc"},
    {"ger", "outer"},
    {"greater", "gt"},
    {"greater_equal", "ge"},
    {"less", "lt"},
    {"less_equal", "le"},
    {"linalg_matmul", "matmul"},
    {"multiply", "mul"},
    {"negative", "neg"},
    {"not_equal", "ne"},
    {"permute_copy", "permute"},
    {"special_erf", "erf"},
    {"special_erfc", "erfc"},
    {"special_exp2", "exp2"},
    {"special_expit", "sigmoid"},
    {"special_expm1", "expm1"},
    {"special_log1p", "log1p"},
    {"special_round", "round"},
    {"special_xlogy", "xlogy"},
    {"squeeze_copy", "squeeze"},
    {"subtract", "sub"},
    {"swapaxes", "transpose"},
    {"swapdims", "transpose"},
    {"t_copy", "t"},
    {"transpose_copy", "transpose"},
    {"unsqueeze_copy", "unsqueeze"},
#include "reference_impl/pending/A.aliases"
#include "reference_impl/pending/B.aliases"
#include "reference_impl/pending/C.aliases"
#include "reference_impl/pending/D.aliases"
#include "reference_impl/pending/E.aliases"
    //
});

std::string_view resolve_alias(std::string_view name) {
  const auto* alias = std::ranges::find(kAliases, name, &Alias::name);
  return alias == kAliases.end() ? name : alias->base;
}

}  // namespace

ParsedName parse_name(std::string_view name) {
  constexpr std::string_view kForeach = "_foreach_";
  const bool is_foreach = name.starts_with(kForeach);
  if (is_foreach) name.remove_prefix(kForeach.size());
  name = resolve_alias(name);  // that of an augmented assignment is an in-place form
  const bool is_in_place = name.ends_with('_') && !name.ends_with("__");
  if (is_in_place) name = resolve_alias(name.substr(0, name.size() - 1));
  return {name, is_in_place, is_foreach};
}

}  // namespace atenfuzz::reference
