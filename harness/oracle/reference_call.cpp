#include "harness/oracle/reference_call.hpp"

#include <map>

#include "harness/case/storage.hpp"

namespace atenfuzz {
namespace {

/// The reference sees strides and shared storage, since they decide which writes are valid. It has
/// no lazy views, so their storage holds the values that they show.
class Converter {
 public:
  explicit Converter(const Call& call) : case_(call) {}

  template <class T>
  reference::Value operator()(const T& plain) {
    return plain;
  }

  /// `LastCall` has put a tensor in the place of each.
  reference::Value operator()(TensorRef /*reference*/) {
    can_convert_ = false;
    return {};
  }

  reference::Value operator()(const List& list) {
    reference::Value::List items;
    items.reserve(list.size());
    for (const Value& item : list) {
      items.push_back(std::visit(*this, static_cast<const Value::Variant&>(item)));
    }
    return items;
  }

  reference::Value operator()(const Tensor& tensor) {
    const Tensor& owner = tensor.alias.empty() ? tensor : case_.find(tensor.alias)->as<Tensor>();
    // An empty view has no address to show that it shares storage, though it may grow into it.
    const bool hides_sharing = &tensor != &owner && (tensor.data.empty() || owner.data.empty());
    // Resolving a lazy owner changes the bytes, which a view of another dtype would misread.
    const bool is_resolved_alike = tensor.conj == owner.conj && tensor.neg == owner.neg &&
                                   (tensor.dtype == owner.dtype || (!owner.conj && !owner.neg));
    can_convert_ = can_convert_ && !hides_sharing && is_resolved_alike;
    const auto bytes = storage(owner);
    return reference::Tensor{
        .dtype = tensor.dtype,
        .shape = tensor.shape,
        .strides = tensor.actual_strides(),
        .data = {bytes, bytes.get() + (tensor.offset * item_size(tensor.dtype))},
        .resizable = owner.origin == Origin::Torch,
        .storage_offset = tensor.offset};
  }

  bool succeeded() const { return can_convert_; }

 private:
  std::shared_ptr<const std::byte> storage(const Tensor& owner) {
    if (!owner.strides && owner.offset == 0) return {std::shared_ptr<void>(), owner.data.data()};
    auto& bytes = storages_[&owner];
    if (!bytes) {
      Tensor resolved = owner;
      resolved.conj = resolved.neg = false;
      bytes = std::make_shared<std::vector<std::byte>>(storage_bytes(owner));
      write_to_storage(resolved, bytes->data());
    }
    return {bytes, bytes->data()};
  }

  const Call& case_;
  std::map<const Tensor*, std::shared_ptr<std::vector<std::byte>>> storages_;
  bool can_convert_ = true;
};

}  // namespace

reference::Overload find_reference(const Schema& schema, reference::Backend backend) {
  if (!schema.is_aten()) return {};
  reference::Signature signature{schema.name};
  for (const Parameter& parameter : schema.parameters) {
    signature.parameters.push_back({parameter.name, parameter.type.text, parameter.is_out()});
  }
  return find_overload(signature, backend);
}

reference::Tensor as_contiguous(const Tensor& tensor) {
  return {.dtype = tensor.dtype,
          .shape = tensor.shape,
          .strides = reference::contiguous_strides(tensor.shape),
          .data = {std::shared_ptr<void>(), tensor.data.data()}};
}

ReferenceCall::ReferenceCall(const reference::Overload& overload, const Call& call,
                             Release release) {
  if (writes_under_autograd(call)) {
    answer_ = reference::Declined{"a write while a tensor requires a gradient"};
    return;
  }
  if (has_huge_gaps(call)) {
    if (call.schema->is(Trait::ReadsStrides) || has_alias(call)) {
      answer_ = reference::Declined{"the answer may depend on the size of huge gaps"};
      return;
    }
    // Otherwise the CUDA backend would copy the gaps too.
    for_each_tensor(with_small_gaps_.emplace(call).args, [](Tensor& tensor) {
      if (has_huge_gaps(tensor)) tensor = with_small_gaps(tensor);
    });
  }
  const Call& asked = with_small_gaps_ ? *with_small_gaps_ : call;
  Converter convert(asked);
  arguments_ = std::move(convert(asked.args).as<reference::Value::List>());
  answer_ = convert.succeeded()
                ? overload(arguments_, release)
                : reference::Declined{"views of one storage that are empty or differ in sign"};
}

Ruling ruling_on(const Call& call, Release release) {
  const reference::Overload overload = find_reference(*call.schema, reference::Backend::Cpu);
  if (!overload) return {};
  const ReferenceCall asked(overload, call, release);
  const auto* rejection = std::get_if<reference::Rejection>(&asked.answer());
  return {asked.validity(), rejection != nullptr ? std::string(rejection->rule) : ""};
}

Validity ReferenceCall::validity() const {
  if (std::holds_alternative<reference::Rejection>(answer_)) return Validity::Invalid;
  const auto* outputs = std::get_if<reference::Outputs>(&answer_);
  return outputs != nullptr && !outputs->may_reject ? Validity::Valid : Validity::Unknown;
}

}  // namespace atenfuzz
