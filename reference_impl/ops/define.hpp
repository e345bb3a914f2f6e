// Defines an operator from a C++ function, whose parameters' types say which overloads it serves.
//
//   ExpectedTensor flip(Call& call, const Tensor& self, const Integers& dims);
//   define(registry, "flip", "self dims", flip);
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "reference_impl/dispatch/operator.hpp"
#include "reference_impl/ops/call.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;
using Flags = std::vector<bool>;
using Tensors = std::vector<Tensor>;
using OptionalTensors = std::vector<std::optional<Tensor>>;

/// For each C++ type, the schema types that it serves and how it is read from an argument.
template <class T>
struct Reader;

template <class T>
struct PlainReader {
  static constexpr bool kIsOptional = false;
  static const T& read(const Value& value) {
    if (!value.is<T>()) decline("an argument does not have its parameter's type");
    return value.as<T>();
  }
};

template <class Item>
struct ListReader {
  static constexpr bool kIsOptional = false;
  static std::vector<Item> read(const Value& value) {
    if (value.is<Item>()) return {value.as<Item>()};
    std::vector<Item> items;
    for (const Value& item : PlainReader<Value::List>::read(value)) {
      items.push_back(PlainReader<Item>::read(item));
    }
    return items;
  }
};

template <>
struct Reader<Tensor> : PlainReader<Tensor> {
  static constexpr std::string_view kTypes = "Tensor";
};
template <>
struct Reader<std::int64_t> : PlainReader<std::int64_t> {
  static constexpr std::string_view kTypes = "int";
};
template <>
struct Reader<double> : PlainReader<double> {
  static constexpr std::string_view kTypes = "float";
};
template <>
struct Reader<std::string> : PlainReader<std::string> {
  static constexpr std::string_view kTypes = "str";
};
template <>
struct Reader<DType> : PlainReader<DType> {
  static constexpr std::string_view kTypes = "ScalarType";
};
template <>
struct Reader<Tensors> : ListReader<Tensor> {
  static constexpr std::string_view kTypes = "Tensor[]";
};
template <>
struct Reader<Integers> : ListReader<std::int64_t> {
  static constexpr std::string_view kTypes = "int[]|int";
};

template <>
struct Reader<Reals> : ListReader<double> {
  static constexpr std::string_view kTypes = "float[]";
};
template <>
struct Reader<Flags> : ListReader<bool> {
  static constexpr std::string_view kTypes = "bool[]";
};

/// A flag is false in the overloads that lack it.
template <>
struct Reader<bool> {
  static constexpr std::string_view kTypes = "bool";
  static constexpr bool kIsOptional = true;
  static bool read(const Value& value) {
    return !value.is<None>() && PlainReader<bool>::read(value);
  }
};

template <>
struct Reader<Operand> {
  static constexpr std::string_view kTypes = "Tensor|Scalar";
  static constexpr bool kIsOptional = false;
  static Operand read(const Value& value) { return Operand(value); }
};

template <>
struct Reader<Scalar> {
  static constexpr std::string_view kTypes = "Scalar";
  static constexpr bool kIsOptional = false;
  static Scalar read(const Value& value) { return Scalar(value); }
};

template <class T>
struct Reader<std::optional<T>> {
  static constexpr std::string_view kTypes = Reader<T>::kTypes;
  static constexpr bool kIsOptional = true;
  static std::optional<T> read(const Value& value) {
    if (value.is<None>()) return std::nullopt;
    return Reader<T>::read(value);
  }
};

template <>
struct Reader<OptionalTensors> {
  static constexpr std::string_view kTypes = "Tensor?[]|Tensor[]";
  static constexpr bool kIsOptional = false;
  static OptionalTensors read(const Value& value) {
    OptionalTensors tensors;
    for (const Value& item : PlainReader<Value::List>::read(value)) {
      tensors.push_back(Reader<std::optional<Tensor>>::read(item));
    }
    return tensors;
  }
};

/// Gives the slots their names, which are separated by spaces.
std::vector<Slot> name_slots(std::vector<Slot> slots, std::string_view names);

template <class... Parameters, class Function, std::size_t... Positions>
Outputs invoke(const Function& function, const Arguments& arguments, Release release,
               std::index_sequence<Positions...> /*unused*/) {
  Call call(release);  // NOLINT(misc-const-correctness): `function` changes it
  return call.finish(function(call, Reader<Parameters>::read(*arguments[Positions])...));
}

/// Defines an operator from any callable, given the types of its parameters after the `Call`.
template <class... Parameters, class Function>
void define_taking(Registry& registry, std::string_view name, std::string_view parameters,
                   Function function, Writes writes) {
  static_assert(sizeof...(Parameters) <= kMaxSlots);
  registry.push_back(
      {name,
       name_slots({{{}, Reader<Parameters>::kTypes, Reader<Parameters>::kIsOptional}...},
                  parameters),
       writes, [function = std::move(function)](const Arguments& arguments, Release release) {
         return invoke<Parameters...>(function, arguments, release,
                                      std::index_sequence_for<Parameters...>());
       }});
}

/// `parameters` has the schema's name for each parameter, or several joined by `|` where overloads
/// or releases differ. The function returns an `ExpectedTensor` or `Outputs`.
template <class Result, class... Parameters>
void define(Registry& registry, std::string_view name, std::string_view parameters,
            Result (*function)(Call&, Parameters...), Writes writes = Writes::Whole) {
  define_taking<std::remove_cvref_t<Parameters>...>(registry, name, parameters, function, writes);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
