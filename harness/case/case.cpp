#include "harness/case/case.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/case/storage.hpp"
#include "harness/case/wire.hpp"

namespace atenfuzz {
namespace {

constexpr double kLarge = 4096;
constexpr double kManyElements = 1 << 20;

EdgeClass edge_class(const Tensor& tensor) {
  if (tensor.numel() == 0) return EdgeClass::Empty;
  if (tensor.shape.empty()) return EdgeClass::ZeroDim;
  return tensor.is_plain() ? EdgeClass::Ordinary : EdgeClass::Strided;
}

bool is_large(double value) { return std::isfinite(value) && std::fabs(value) >= kLarge; }

/// Also multiplies `sizes` by the greater integers, since they may be the sizes of a result.
bool is_large(const Value& value, double& sizes) {
  if (const auto* list = value.get_if<List>()) {
    return std::ranges::any_of(*list, [&](const Value& item) { return is_large(item, sizes); });
  }
  if (const auto* tensor = value.get_if<Tensor>()) {
    // A result may have an element for each pair of this one's, or for each choice from several
    // vectors.
    constexpr std::int64_t kLong = 1024;
    constexpr std::int64_t kShort = 200;
    const std::int64_t count = tensor->numel();
    if (count > kShort && tensor->rank() == 1) sizes *= static_cast<double>(count);
    if (count >= kLong || has_huge_gaps(*tensor) ||
        (count == 0 && static_cast<double>(volume_of(tensor->shape)) >= kLarge)) {
      return true;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      if (is_large(real_part(tensor->dtype, tensor->at(i)))) return true;
    }
    return false;
  }
  if (const auto* integer = value.get_if<std::int64_t>()) {
    constexpr std::int64_t kModest = 16;  // as a dim, a stride or a kernel's size is
    if (*integer > kModest) sizes *= static_cast<double>(*integer);
    return is_large(static_cast<double>(*integer));
  }
  // A tiny step or scale asks for as much as a large count does.
  const auto* real = value.get_if<double>();
  return real != nullptr && (is_large(*real) || (*real != 0 && std::fabs(*real) < 1e-12));
}

}  // namespace

const Value* Call::find(std::string_view name) const {
  const auto index = schema->find(name);
  return index ? &args[*index] : nullptr;
}

Value* Call::find(std::string_view name) {
  return const_cast<Value*>(std::as_const(*this).find(name));
}

bool Call::is_sound() const {
  const auto fits = [](const Parameter& parameter, const Value& value) {
    // A number may stand for a tensor.
    return parameter.type.kind == Type::Kind::Tensor || parameter.type.holds(value) ||
           parameter.default_value == value;
  };
  return std::ranges::equal(schema->parameters, args, fits) &&
         !any_tensor(args, std::not_fn(&Tensor::is_sound));
}

EdgeClass edge_class(const Case& test_case) {
  EdgeClass edge = EdgeClass::Ordinary;
  for_each_tensor(test_case.args,
                  [&](const Tensor& tensor) { edge = std::max(edge, edge_class(tensor)); });
  return edge;
}

bool has_large_argument(const Case& test_case) {
  double sizes = 1;
  if (std::ranges::any_of(test_case.args,
                          [&](const Value& value) { return is_large(value, sizes); })) {
    return true;
  }
  for (std::size_t i = 0; i < test_case.args.size(); ++i) {
    const auto* shape = test_case.args[i].get_if<Tensor>();
    if (shape == nullptr || !test_case.schema->parameters[i].name.ends_with("size")) continue;
    for (std::int64_t at = 0; at < shape->numel(); ++at) {
      sizes *= std::max(1.0, real_part(shape->dtype, shape->at(at)));
    }
  }
  // Broadcasting and products multiply the elements of two tensors, and counts multiply one's.
  std::array<double, 2> largest = {1, 1};
  for_each_tensor(test_case.args, [&](const Tensor& tensor) {
    largest[1] = std::max(largest[1], static_cast<double>(tensor.numel()));
    if (largest[1] > largest[0]) std::swap(largest[0], largest[1]);
  });
  return largest[0] * std::max(largest[1], sizes) >= kManyElements;
}

bool has_short_list(const Case& test_case) {
  for (std::size_t i = 0; i < test_case.args.size(); ++i) {
    const Parameter& parameter = test_case.schema->parameters[i];
    const auto* list = test_case.args[i].get_if<List>();
    const bool is_short = list != nullptr && std::ssize(*list) < parameter.type.length;
    if (is_short && !names_dims(parameter) && parameter.default_value != test_case.args[i]) {
      return true;
    }
  }
  return false;
}

bool writes_under_autograd(const Case& test_case) {
  return test_case.schema->writes() && any_tensor(test_case.args, &Tensor::requires_grad);
}

void replace_dtype(Call& call, DType from, DType to) {
  convert_tensors(call.args, from, to);
  std::ranges::replace(call.args, Value(from), Value(to));
}

bool has_huge_gaps(const Case& test_case) {
  return any_tensor(test_case.args, [](const Tensor& tensor) { return has_huge_gaps(tensor); });
}

bool has_alias(const Case& test_case) { return any_tensor(test_case.args, &Tensor::is_alias); }

bool has_valid_aliases(const Case& test_case) {
  bool valid = true;
  for_each_tensor(test_case.args, [&](const Tensor& tensor) {
    if (tensor.alias.empty()) return;
    const Value* argument = test_case.find(tensor.alias);
    const Tensor* base = argument != nullptr ? argument->get_if<Tensor>() : nullptr;
    valid = valid && base != nullptr && base->alias.empty() &&
            storage_bytes(tensor) <= storage_bytes(*base) && storage_bytes(*base) <= kMaxCaseBytes;
  });
  return valid;
}

void settle_shared_storage(Case& test_case) {
  for_each_tensor(test_case.args, [&](Tensor& tensor) {
    if (tensor.alias.empty()) return settle_overlap(tensor);
    const auto& base = test_case.find(tensor.alias)->as<Tensor>();
    std::vector<std::byte> storage(storage_bytes(base));
    write_to_storage(base, storage.data());
    read_from_storage(tensor, storage.data());
  });
}

std::optional<Case> changed(Case test_case, const std::function<void(Case&)>& change) {
  const std::string before = encode(test_case);
  change(test_case);
  if (!has_valid_aliases(test_case)) return std::nullopt;
  settle_shared_storage(test_case);
  return encode(test_case) != before ? std::optional(std::move(test_case)) : std::nullopt;
}

}  // namespace atenfuzz
