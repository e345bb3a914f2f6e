// What is generated, run, minimized and stored: a call of one overload, or a short program of them.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "harness/case/schema.hpp"
#include "harness/case/storage.hpp"
#include "harness/case/tensor.hpp"
#include "harness/support/fields.hpp"

namespace atenfuzz {

struct Call {
  const Schema* schema = nullptr;
  List args;  // one for each parameter, defaults included

  /// The argument of that name, or null if the overload has none.
  const Value* find(std::string_view name) const;
  Value* find(std::string_view name);
  const Tensor* find_tensor(std::string_view name) const;
  /// Whether each value is of its parameter's type. A stray write may have changed one.
  bool is_sound() const;

  friend bool operator==(const Call&, const Call&) = default;

  static auto members(auto& self) { return std::tie(self.schema, self.args); }
};

inline constexpr std::size_t kMaxCalls = 64;

struct Input {
  std::string name;
  Tensor tensor;  // its `alias` names another input

  friend bool operator==(const Input&, const Input&) = default;
  static auto members(auto& self) { return std::tie(self.name, self.tensor); }
};

/// It is either one call that holds its tensors, or a program, all of whose tensors are inputs that
/// its calls refer to. `normalized` makes it so. Oracles judge the last call.
struct Case {
  std::vector<Input> inputs;
  std::vector<Call> calls;
  std::vector<TensorRef> returns;  // if they are not the last call's results

  Case() = default;
  explicit Case(Call call) { calls.push_back(std::move(call)); }

  bool is_program() const { return calls.size() > 1 || !inputs.empty(); }
  const Call& last() const { return calls.back(); }
  Call& last() { return calls.back(); }
  const Schema& schema() const { return *last().schema; }
  /// The input or the argument that an `alias` names, or null.
  const Tensor* find_tensor(std::string_view name) const;
  /// Whether it has a call, and each reference is to an input or to an earlier call.
  bool is_sound() const;

  friend bool operator==(const Case&, const Case&) = default;
  static auto members(auto& self) { return std::tie(self.inputs, self.calls, self.returns); }
};

template <class T>
concept CallOrCase = std::same_as<T, Call> || std::same_as<T, Case>;

/// Whether a user may make a call, as far as the reference knows.
enum class Validity : std::uint8_t { Unknown, Valid, Invalid };

inline auto names_of(Validity /*validity*/) {
  return std::to_array<std::string_view>({"unknown", "valid", "invalid"});
}

/// The most telling thing about a case's tensors, least telling first.
enum class EdgeClass : std::uint8_t { Ordinary, Strided, ZeroDim, Empty };

inline constexpr std::array kEdgeClasses = {EdgeClass::Ordinary, EdgeClass::Strided,
                                            EdgeClass::ZeroDim, EdgeClass::Empty};

inline auto names_of(EdgeClass /*edge*/) {
  return std::to_array<std::string_view>({"ordinary", "strided", "zero-dim", "empty"});
}

EdgeClass edge_class(const Tensor& tensor);

EdgeClass edge_class(const CallOrCase auto& holder) {
  EdgeClass edge = EdgeClass::Ordinary;
  for_each_tensor(holder, [&](const Tensor& tensor) { edge = std::max(edge, edge_class(tensor)); });
  return edge;
}

/// Whether a number or a tensor in it is so large that a long run or a huge allocation may be
/// exactly what it asks for.
bool has_large_argument(const Call& call);
/// Of a program it is an estimate, since the sizes of its results are not known.
bool has_large_argument(const Case& test_case);

/// Whether an `int[N]` has fewer than N items. A kernel that reads past its end finds whatever the
/// heap holds, so two such calls may differ for that reason alone.
bool has_short_list(const Call& call);

/// Whether it writes while a tensor requires a gradient, which autograd often forbids.
bool writes_under_autograd(const Call& call);

/// Gives every tensor and dtype argument of one dtype another.
void replace_dtype(Call& call, DType from, DType to);
void replace_dtype(Case& test_case, DType from, DType to);

bool has_huge_gaps(const CallOrCase auto& holder) {
  return any_tensor(holder, [](const Tensor& tensor) { return has_huge_gaps(tensor); });
}

bool has_alias(const CallOrCase auto& holder) { return any_tensor(holder, &Tensor::is_alias); }

/// Whether each `alias` names a tensor that has storage of its own, and enough of it.
bool has_valid_aliases(const CallOrCase auto& holder) {
  return !any_tensor(holder, [&](const Tensor& tensor) {
    if (!tensor.is_alias()) return false;
    const Tensor* base = holder.find_tensor(tensor.alias);
    return base == nullptr || base->is_alias() || storage_bytes(tensor) > storage_bytes(*base) ||
           storage_bytes(*base) > kMaxCaseBytes;
  });
}

/// Makes every tensor's `data` what an operator will see, where storage is shared.
void settle_shared_storage(CallOrCase auto& holder) {
  for_each_tensor(holder, [&](Tensor& tensor) {
    if (!tensor.is_alias()) return settle_overlap(tensor);
    const Tensor& base = *holder.find_tensor(tensor.alias);
    std::vector<std::byte> storage(storage_bytes(base));
    write_to_storage(base, storage.data());
    read_from_storage(tensor, storage.data());
  });
}

}  // namespace atenfuzz
