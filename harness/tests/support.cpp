#include "harness/tests/support.hpp"

#include <memory>

#include "harness/case/read_json.hpp"
#include "harness/case/write_json.hpp"
#include "harness/generate/generator.hpp"

namespace atenfuzz::testing {
namespace {

Parameter parameter(std::string name, std::string_view type, std::optional<Value> fallback = {}) {
  return {.name = std::move(name), .type = Type::parse(type), .default_value = std::move(fallback)};
}

Schema overload(const std::string& op, std::vector<Parameter> parameters) {
  const std::string name = op.substr(op.find("::") + 2);
  return {.op = op,
          .name = name.substr(0, name.find('.')),
          .text = op,
          .parameters = std::move(parameters),
          .returns = {parameter("", "Tensor")},
          .is_default = !op.starts_with("hidden::")};
}

std::vector<Schema> make_schemas() {
  const Parameter self = parameter("self", "Tensor");
  const Parameter alpha = parameter("alpha", "Scalar", std::int64_t{1});
  Parameter out = parameter("out", "Tensor");
  out.keyword_only = out.written = true;
  Schema attention = overload("aten::_efficient_attention_forward", {self});
  attention.returns.resize(4, parameter("", "Tensor"));
  return {
      attention,
      overload("aten::_linalg_svd", {self}),
      overload("aten::add.Scalar", {self, parameter("other", "Scalar"), alpha}),
      overload("aten::add.Tensor", {self, parameter("other", "Tensor"), alpha}),
      overload("aten::cat",
               {parameter("tensors", "Tensor[]"), parameter("dim", "int", std::int64_t{0})}),
      overload("aten::neg", {self}),
      overload("aten::neg.out", {self, out}),
      overload("custom::along", {self, parameter("dim", "int")}),
      overload("custom::unary", {self}),
      overload("custom::unary.out", {self, out}),
      overload("custom::every_type",
               {self, parameter("tensors", "Tensor?[]", List{}),
                parameter("scalar", "Scalar", std::int64_t{0}), parameter("size", "int[]", List{}),
                parameter("eps", "float", 0.0), parameter("flag", "bool", false),
                parameter("mode", "str?", None{}), parameter("dtype", "ScalarType?", None{}),
                parameter("layout", "Layout?", None{}),
                parameter("memory_format", "MemoryFormat?", None{})}),
      overload("hidden::neg", {self}),
  };
}

}  // namespace

const Catalog& catalog() {
  static const Catalog made(make_schemas());
  return made;
}

TargetInfo target_on(std::string device) {
  TargetInfo target{.name = "fake", .release = {2, 14, 1}, .device = std::move(device)};
  for (const DType dtype : reference::kAllDTypes) {
    (is_quantized(dtype) ? target.quantized_dtypes : target.dtypes).push_back(dtype);
  }
  return target;
}

Case parse_case(std::string_view op, std::string_view args) {
  const Json json = parse_json(fmt::format(R"({{"op": "{}", "args": {}}})", op, args), "case.json");
  return read_case(Field(json, "case.json"), catalog());
}

Case make_case(std::string_view op, List args) {
  const Schema* schema = catalog().find(op);
  while (args.size() < schema->parameters.size()) {
    args.push_back(schema->parameters[args.size()].default_value.value());
  }
  return {schema, std::move(args)};
}

std::string text_of(const Case& test_case) { return compact(to_json(test_case)); }

const Tensor& first_tensor(const Case& test_case) { return *tensors_in(test_case.args).at(0); }

Tensor floats(Shape shape, const std::vector<double>& values) {
  Tensor tensor = Tensor::zeros(DType::Float32, std::move(shape));
  for (std::int64_t i = 0; i < tensor.numel(); ++i) tensor.set(i, {.real = values.at(i)});
  return tensor;
}

Observation returns(Tensor output) { return {.outputs = {std::move(output)}}; }

Observation fails(Failure::Kind kind, std::string site) {
  return {.failure = Failure{.kind = kind, .message = "no", .site = std::move(site)}};
}

std::vector<Case> generate(std::string_view op, std::uint64_t count, std::uint64_t seed,
                           std::int64_t max_elements) {
  const TargetInfo target = target_on("cpu");
  const GeneratorContext context{
      .catalog = catalog(),
      .target = target,
      .max_elements = max_elements,
      .probe = [](const Case& probe) { return returns(first_tensor(probe)); }};
  const auto stats = std::make_unique<OverloadStats>();
  Generator generator(*catalog().find(op), context, seed, *stats);
  std::vector<Case> cases;
  for (std::uint64_t index = 0; index < count; ++index) {
    generator.learn(cases.emplace_back(generator.make(index)), Observation{});
  }
  return cases;
}

TemporaryFile::TemporaryFile(std::string_view text, std::string_view name)
    : path_(folder_.path() / name) {
  write_atomically(path_, text);
}

}  // namespace atenfuzz::testing
