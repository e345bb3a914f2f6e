// Part of the adapter: turns the program's values into LibTorch's, and back.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "adapter_special.hpp"
#include "adapter_transfer.hpp"

namespace atenfuzz::adapter {

using Tag = Value::Tag;

/// Numbers storages as they appear. It keeps each, so that no other gets its address.
class StorageNumbers {
 public:
  std::int32_t of(const c10::Storage& storage) {
    constexpr std::size_t kMost = 1024;
    const auto found = std::ranges::find_if(
        seen_, [&](const c10::Storage& it) { return it.is_alias_of(storage); });
    if (found != seen_.end()) return static_cast<std::int32_t>(found - seen_.begin());
    if (seen_.size() == kMost) return -1;
    seen_.push_back(storage);
    return static_cast<std::int32_t>(seen_.size()) - 1;
  }
  void clear() { seen_.clear(); }

 private:
  std::vector<c10::Storage> seen_;
};

inline StorageNumbers& storage_numbers = *new StorageNumbers;

// ---- From the program's values to LibTorch's

/// A backend that has no generator of its own draws from the CPU's.
inline at::Generator default_generator(c10::Device owner) {
  try {
    return at::globalContext().defaultGenerator(owner);
  } catch (const c10::Error&) {
    return at::detail::getDefaultCPUGenerator();
  }
}

inline at::Generator seeded(at::Generator generator, std::uint64_t seed) {
  generator.set_current_seed(seed);
  return generator;
}

class Importer {
 public:
  /// An argument that names `targets_device` gets `device`.
  Importer(Values values, c10::Device device, c10::Device targets_device,
           std::vector<at::Tensor>& tensors, const std::vector<at::Tensor>& held)
      : values_(values),
        next_(values.data),
        device_(device),
        targets_device_(targets_device),
        tensors_(tensors),
        held_(held) {
    // The device may refuse a tensor, and the later ones must be released all the same.
    for (std::size_t i = 0; !device.is_cpu() && i < values.size; ++i) {
      if (values.data[i].tag == Tag::Tensor && values.data[i].tensor.alias < 0) {
        host_storage(values.data[i]);
      }
    }
  }

  c10::IValue next(const c10::TypePtr& type) {
    const Value& value = *next_++;
    switch (value.tag) {
      case Tag::Bool: return value.integer != 0;
      case Tag::Int: return value.integer;
      case Tag::Float: return value.real;
      case Tag::Complex: return c10::complex<double>(value.real, value.imag);
      case Tag::String: return std::string(value.text, value.integer);
      case Tag::Device: {
        const c10::Device named(std::string(value.text, value.integer));
        return named == targets_device_ ? device_ : named;
      }
      case Tag::Generator: return seeded(default_generator(device_).clone(), value.integer);
      case Tag::Tensor: return tensors_.emplace_back(tensor(value));
      case Tag::Held: return tensors_.emplace_back(held_.at(value.integer));
      case Tag::List: return list(type, value.integer);
      default: return {};
    }
  }

 private:
  c10::IValue list(const c10::TypePtr& type, std::int64_t length) {
    const c10::TypePtr inner = type->containedTypes()[0];
    if (type->kind() == c10::TypeKind::OptionalType) return list(inner, length);
    // A list of SymInt holds plain integers when Python passes it.
    const bool is_symbolic = inner->kind() != c10::TypeKind::TensorType && inner->str() == "SymInt";
    const c10::impl::GenericList items(is_symbolic ? c10::TypePtr(c10::IntType::get()) : inner);
    items.reserve(length);
    for (std::int64_t i = 0; i < length; ++i) items.push_back(next(inner));
    return items;
  }

  /// One storage for each owner, made when the owner or an alias first needs it.
  c10::Storage host_storage(const Value& owner) {
    for (const auto& [value, made] : on_host_) {
      if (value == &owner) return made;
    }
    const Tensor& spec = owner.tensor;
    c10::Storage made(
        c10::Storage::use_byte_size_t(), spec.storage_bytes,
        spec.borrowed ? HostAllocator::borrow(spec.storage) : HostAllocator::own(spec.storage),
        spec.borrowed ? nullptr : &host_allocator, !spec.borrowed);
    if (has_aliases_ || !device_.is_cpu()) on_host_.emplace_back(&owner, made);
    return made;
  }

  /// The owner's storage on the device, which now holds the elements of `view` too.
  c10::Storage device_storage(const Value& owner, Tensor view) {
    const Tensor& spec = owner.tensor;
    const c10::Storage source = host_storage(owner);
    const bool is_reserved = is_mostly_unused(spec);
    c10::Storage& made = on_device_[&owner];
    if (!made) {
      made = is_reserved ? DeviceMemory::get().reserve(spec.storage_bytes, device_)
                         : copy_whole(source, device_);
      if (spec.borrowed) made.unsafeGetStorageImpl()->set_resizable(false);
    }
    if (!is_reserved) return made;
    view.storage_bytes = spec.storage_bytes;
    const auto ranges = ranges_of(view);
    TORCH_CHECK(ranges, "can't allocate memory: a view has too many elements of a huge storage");
    copy_ranges(made, source, *ranges);
    return made;
  }

  at::Tensor tensor(const Value& value) {
    const Tensor& spec = value.tensor;
    const Value& owner = spec.alias < 0 ? value : values_.data[spec.alias];
    const bool is_on_host = device_.is_cpu() || spec.wrapped_number;
    const at::Tensor made =
        tensor_over(is_on_host ? host_storage(owner) : device_storage(owner, spec),
                    c10::scalarTypeToTypeMeta(static_cast<c10::ScalarType>(spec.dtype)));
    c10::TensorImpl& impl = *made.unsafeGetTensorImpl();
    impl.set_sizes_and_strides(c10::IntArrayRef(spec.shape, spec.rank),
                               c10::IntArrayRef(spec.strides, spec.rank));
    if (spec.offset != 0) impl.set_storage_offset(spec.offset);
    if (spec.wrapped_number) {
      impl.set_wrapped_number(true);
    } else {
      storage_numbers.of(made.storage());
    }
    if (spec.requires_grad) made.set_requires_grad(true);
#if TORCH_SINCE(1, 10)
    if (spec.conj) impl._set_conj(true);
    if (spec.neg) impl._set_neg(true);
#endif
    return made;
  }

  Values values_;
  const Value* next_;
  c10::Device device_;
  c10::Device targets_device_;
  std::vector<at::Tensor>& tensors_;
  const std::vector<at::Tensor>& held_;
  std::vector<std::pair<const Value*, c10::Storage>> on_host_;
  std::map<const Value*, c10::Storage> on_device_;
  bool has_aliases_ = std::any_of(values_.data, values_.data + values_.size, [](const Value& v) {
    return v.tag == Tag::Tensor && v.tensor.alias >= 0;
  });
};

// ---- From LibTorch's values to the program's

/// Why a tensor is not an array of elements in storage, or null if it is one.
inline const char* why_opaque(const at::Tensor& tensor) {
  if (tensor.is_quantized()) return "a quantized tensor";
  if (tensor.is_meta()) return "a meta tensor";
#if TORCH_SINCE(1, 12)
  if (tensor.is_nested()) return "a nested tensor";
  if (tensor._is_zerotensor()) return "an efficient zero tensor";
  if (tensor.key_set().has(c10::DispatchKey::Functionalize)) return "a functional tensor";
#endif
  if (tensor.layout() != c10::kStrided || !tensor.has_storage()) return "a tensor with no strides";
  return nullptr;
}

/// What it gives points into the values it was given, which must stay alive.
class Exporter {
 public:
  void add(const c10::IValue& value) {
    if (value.isTensor()) return add(value.toTensor());
    Value& out = values_.emplace_back();
    if (value.isBool()) {
      out = {.tag = Tag::Bool, .integer = value.toBool()};
    } else if (value.isInt()) {
      out = {.tag = Tag::Int, .integer = value.toInt()};
    } else if (value.isDouble()) {
      out = {.tag = Tag::Float, .real = value.toDouble()};
    } else if (value.isComplexDouble()) {
      const c10::complex<double> number = value.toComplexDouble();
      out = {.tag = Tag::Complex, .real = number.real(), .imag = number.imag()};
    } else if (value.isString()) {
      out = text(Tag::String, value.toStringRef());
    } else if (value.isList()) {
      out = {.tag = Tag::List, .integer = static_cast<std::int64_t>(value.toListRef().size())};
      for (const c10::IValue& item : value.toListRef()) add(item);
    } else if (!value.isNone()) {
      out = text(Tag::Opaque, "a value of another type");
    }
  }

  void add(const at::Tensor& tensor) {
    if (!tensor.defined()) return values_.push_back({});
    const char* description = why_opaque(tensor);
    if (description == nullptr) {
      add_strided(tensor);
      // Python's numbers are no part of the case's storage.
      if (!tensor.unsafeGetTensorImpl()->is_wrapped_number())
        values_.back().tensor.storage_number = storage_numbers.of(tensor.storage());
      return;
    }
    Form form = form_of(tensor);
    const at::Tensor dense =
        reads_special && form != Form::Strided ? dense_copy(tensor, form) : at::Tensor();
    if (dense.defined() && why_opaque(dense) == nullptr) {
      add_strided(dense_copies_.emplace_back(dense));
    } else {
      values_.push_back(text(Tag::Opaque, description));
    }
    values_.back().tensor.form = form;
    values_.back().tensor.storage_number = -1;
  }

  Values values() const { return {values_.data(), values_.size()}; }
  void clear() {
    values_.clear();
    copies_.clear();
    dense_copies_.clear();
  }

  static inline bool reads_special = false;

 private:
  void add_strided(const at::Tensor& tensor) {
    Value& out = values_.emplace_back();
    const c10::Storage& storage = tensor.storage();
    out.tag = Tag::Tensor;
    out.tensor = {.shape = tensor.sizes().data(),
                  .strides = tensor.strides().data(),
                  .rank = static_cast<std::int32_t>(tensor.dim()),
                  .dtype = static_cast<std::int32_t>(tensor.scalar_type()),
                  .offset = tensor.storage_offset(),
                  .storage = storage.data_ptr().get(),
                  .storage_bytes = static_cast<std::int64_t>(storage.nbytes()),
                  .borrowed = !storage.resizable(),
                  .requires_grad = tensor.requires_grad(),
                  .storage_number = -1};
#if TORCH_SINCE(1, 10)
    out.tensor.conj = tensor.is_conj();
    out.tensor.neg = tensor.is_neg();
#endif
    if (tensor.is_cpu()) return;
    // If the copy fails, no address on the device may be left for the program to read.
    Value on_device = std::exchange(out, text(Tag::Opaque, "a tensor too large to read"));
    const c10::Storage& copy = copies_.emplace_back(copy_to_host(storage, on_device.tensor));
    if (!copy) return;
    on_device.tensor.storage = copy.data_ptr().get();
    out = on_device;
  }

  static Value text(Tag tag, std::string_view text) {
    return {.tag = tag, .integer = static_cast<std::int64_t>(text.size()), .text = text.data()};
  }

  std::vector<Value> values_;
  std::vector<c10::Storage> copies_;
  std::vector<at::Tensor> dense_copies_;
};

}  // namespace atenfuzz::adapter
