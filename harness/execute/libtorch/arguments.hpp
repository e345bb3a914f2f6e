// Lays a case's arguments out for the adapter, with their tensors in guarded memory.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/case/release.hpp"
#include "harness/execute/libtorch/adapter.hpp"
#include "harness/execute/libtorch/dtype_codes.hpp"

namespace atenfuzz {

/// Whether its tensors with huge gaps can be reserved, which `ulimit -v` may forbid.
bool has_address_space_for(const Case& test_case);

/// One object serves call after call, so that a call allocates little.
class Arguments {
 public:
  /// Where a tensor that was passed came from.
  struct Source {
    const Parameter* parameter;
    const Tensor* tensor;  // null for a Python number, or for one that is held
    std::optional<TensorRef> held;
  };

  Arguments(const DTypeCodes& codes, Release release) : codes_(codes), release_(release) {}

  /// What the case uses that the release lacks, if anything.
  std::optional<std::string> missing_feature(const Case& test_case) const;

  /// The result is valid until the next call, and while the case lives. Whoever gets it must
  /// release the tensors' storage.
  adapter::Values lay_out(const Call& call);
  /// The same for a program's inputs. Later calls may refer to them, and to each call's results
  /// once `hold_results` has said how many tensors the adapter held before that call.
  adapter::Values lay_out(std::span<const Input> inputs);
  void hold_results(std::size_t first) { first_held_.push_back(first); }
  std::size_t position_of(TensorRef ref) const { return first_held_[ref.call + 1] + ref.index; }
  std::span<const std::size_t> first_held() const { return first_held_; }

  const std::vector<Source>& sources() const { return sources_; }

 private:
  void add(const Parameter& parameter, const Value& value);
  adapter::Value scalar(Type::Kind kind, const Value& value) const;
  adapter::Tensor tensor(const Tensor& tensor);
  adapter::Tensor wrapped_number(const Value& value);
  const std::int64_t* strides_of(const Tensor& tensor);
  void resolve_aliases(const Call& call);

  const DTypeCodes& codes_;
  Release release_;
  std::vector<adapter::Value> values_;
  std::vector<std::int32_t> positions_;  // of each argument in `values_`
  std::vector<Source> sources_;
  std::vector<std::size_t> first_held_;  // of the inputs, and of each call's results
  std::deque<Strides> strides_;          // one for each source
};

}  // namespace atenfuzz
