// An overload's schema, as a plain value.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/case/tensor.hpp"
#include "harness/operators/traits.hpp"

namespace atenfuzz {

/// Their positions are LibTorch's numbers for them.
inline constexpr std::array<std::string_view, 8> kLayouts = {
    "strided",    "sparse_coo", "sparse_csr", "_mkldnn",
    "sparse_csc", "sparse_bsr", "sparse_bsc", "jagged"};
inline constexpr std::array<std::string_view, 4> kMemoryFormats = {
    "contiguous_format", "preserve_format", "channels_last", "channels_last_3d"};

struct Type {
  enum class Kind : std::uint8_t {
    Tensor,
    Scalar,
    Int,
    Float,
    Bool,
    String,
    DType,
    Layout,
    MemoryFormat,
    Device,
    Generator,
    Other,  // a case cannot hold one
  };

  Kind kind = Kind::Other;
  bool optional = false;
  bool list = false;
  bool optional_items = false;
  int length = 0;    // the N of `int[N]`
  std::string text;  // `int[]?`: no length, and `int` for `SymInt`

  /// Reads a type such as `Tensor?[]`.
  static Type parse(std::string_view text, int length = 0);

  /// Whether a value is of this type. A number that stands for a tensor is not.
  bool holds(const Value& value) const;
};

struct Parameter {
  std::string name;
  Type type;
  std::optional<Value> default_value;
  bool keyword_only = false;
  bool written = false;
  bool is_aliased = false;  // it has an annotation, as `Tensor(a)` and `Tensor(a!)` do

  bool is_out() const { return written && keyword_only; }
  /// Stricter than `==`, which takes -0.0 for 0.0.
  bool has_default(const Value& value) const;
};

struct Schema {
  std::string op;    // `aten::add.Tensor`
  std::string name;  // `add`
  std::string text;  // as LibTorch prints it
  std::vector<Parameter> parameters;
  std::vector<Parameter> returns;
  Traits traits;
  bool has_kernel = true;  // for the target's device

  bool has_special_kernel = false;  // for sparse, quantized or nested tensors there
  bool is_pointwise = false;        // by its tag
  bool is_random = false;
  bool is_default = true;   // swept when `--ops` is not given, and found by its short name
  std::uint32_t index = 0;  // in its target's list

  std::optional<std::size_t> find(std::string_view parameter) const;
  bool is(Trait trait) const { return traits[static_cast<std::size_t>(trait)]; }
  /// Whether each element of a result depends only on those at its place in the operands.
  bool is_elementwise() const { return is_pointwise || is(Trait::Elementwise); }
  bool writes() const;
  bool has_out() const;
  bool returns_view() const;
  /// What its forms share: `add` for `add_`, `add.out` and `_foreach_add`.
  std::string base_operator() const;
  bool is_aten() const { return op.starts_with("aten::"); }
};

/// `mul` for `mul_`, `__and__` for `__iand__`, and any other name itself.
std::string out_of_place_name(std::string_view name);

/// Whether a parameter is a dim, or a list of them.
bool names_dims(const Parameter& parameter);

}  // namespace atenfuzz
