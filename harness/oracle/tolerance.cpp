#include "harness/oracle/tolerance.hpp"

#include <algorithm>
#include <cmath>

#include "harness/case/catalog.hpp"
#include "harness/case/read_json.hpp"

namespace atenfuzz {
namespace {

double part_distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? INFINITY : std::fabs(a - b);
}

double read_tolerance(const Field& rule, std::string_view name) {
  const auto field = rule.find(name);
  if (field && field->number() < 0) field->fail_expected("zero or more");
  return field ? field->number() : 0;
}

}  // namespace

Closeness default_closeness(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::Float16: return {1e-3, 1e-5};
    case DType::BFloat16: return {1.6e-2, 1e-5};
    case DType::Float32: return {1.3e-6, 1e-5};
    case DType::Float64: return {1e-7, 1e-7};
    default: return {};
  }
}

double distance(DType dtype, const Number& a, const Number& b) {
  if (is_integral(dtype)) {
    return a.integer == b.integer
               ? 0
               : std::max(1.0, std::fabs(real_part(dtype, a) - real_part(dtype, b)));
  }
  const double real = part_distance(a.real, b.real);
  return is_complex(dtype) ? std::hypot(real, part_distance(a.imag, b.imag)) : real;
}

double magnitude(DType dtype, const Number& number) {
  return is_complex(dtype) ? std::hypot(number.real, number.imag)
                           : std::fabs(real_part(dtype, number));
}

Tolerances::Tolerances(const Path& file) {
  const Json json = read_json(file);
  const std::string source = file;
  const Field document(json, source);
  document.check_format();
  document.allow_only({"format", "entries"});
  *this = Tolerances(document["entries"]);
}

Tolerances::Tolerances(const Field& entries) {
  for (std::size_t i = 0; i < entries.length(); ++i) {
    const Field entry = entries.item(i);
    entry.allow_only({"ops", "dtype", "rtol", "atol", "reason"});
    Rule& rule = rules_.emplace_back(
        Rule{.ops = entry["ops"].texts(),
             .closeness = {read_tolerance(entry, "rtol"), read_tolerance(entry, "atol")}});
    if (const auto dtype = entry.find("dtype")) rule.dtype = read_dtype(*dtype);
  }
}

Closeness Tolerances::widen(Closeness base, const Schema& schema, DType dtype) const {
  for (const Rule& rule : rules_) {
    if (!is_integral(dtype) && rule.dtype.value_or(dtype) == dtype &&
        any_glob_names(rule.ops, schema.op)) {
      base = {std::max(base.rtol, rule.closeness.rtol), std::max(base.atol, rule.closeness.atol)};
    }
  }
  return base;
}

std::vector<std::string> Tolerances::globs() const {
  std::vector<std::string> all;
  for (const Rule& rule : rules_) all.insert(all.end(), rule.ops.begin(), rule.ops.end());
  return all;
}

Json Tolerances::to_json() const {
  Json entries = Json::array();
  for (const Rule& rule : rules_) {
    Json& entry = entries.emplace_back(
        Json{{"ops", rule.ops}, {"rtol", rule.closeness.rtol}, {"atol", rule.closeness.atol}});
    if (rule.dtype) entry["dtype"] = name(*rule.dtype);
  }
  return entries;
}

}  // namespace atenfuzz
