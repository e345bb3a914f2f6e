#include "harness/tests/support.hpp"

#include <memory>

#include "harness/case/read_json.hpp"
#include "harness/case/schema_text.hpp"
#include "harness/case/write_json.hpp"
#include "harness/generate/generator.hpp"

namespace atenfuzz::testing {
namespace {

constexpr std::string_view kSchemas[] = {
    "aten::_add_relu(Tensor self) -> Tensor",
    "aten::_efficient_attention_forward(Tensor self) -> (Tensor, Tensor, Tensor, Tensor)",
    "aten::_linalg_svd(Tensor self) -> Tensor",
    "aten::add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor",
    "aten::add.Tensor(Tensor self, Tensor other, Scalar alpha=1) -> Tensor",
    "aten::cat(Tensor[] tensors, int dim=0) -> Tensor",
    "aten::neg(Tensor self) -> Tensor",
    "aten::neg.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)",
    "aten::to_sparse(Tensor self) -> Tensor",
    "custom::attend(Tensor self, float dropout_p) -> Tensor",
    "custom::along(Tensor self, int dim) -> Tensor",
    "custom::unary(Tensor self) -> Tensor",
    "custom::unary.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)",
    ("custom::every_type(Tensor self, Tensor?[] tensors=[], Scalar scalar=0, int[] size=[], "
     "float eps=0., bool flag=False, str? mode=None, ScalarType? dtype=None, Layout? layout=None, "
     "MemoryFormat? memory_format=None) -> Tensor"),
    "hidden::neg(Tensor self) -> Tensor",
};

std::vector<Schema> make_schemas() {
  std::vector<Schema> schemas;
  for (const std::string_view text : kSchemas) {
    schemas.emplace_back(parse_schema(text).value()).is_default = !text.starts_with("hidden::");
  }
  return schemas;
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
  return parse_program(fmt::format(R"({{"op": "{}", "args": {}}})", op, args));
}

Case parse_program(std::string_view text) {
  const Json json = parse_json(text, "case.json");
  return read_case(Field(json, "case.json"), catalog());
}

Case make_case(std::string_view op, List args, const Catalog& overloads) {
  const Schema* schema = overloads.find(op);
  while (args.size() < schema->parameters.size()) {
    args.push_back(schema->parameters[args.size()].default_value.value());
  }
  return Case(Call{schema, std::move(args)});
}

std::string text_of(const Case& test_case) { return compact(to_json(test_case)); }

const Tensor& first_tensor(const Case& test_case) { return *tensors_in(test_case).at(0); }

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
      .run = [](const Case& probe) { return returns(first_tensor(probe)); }};
  const auto stats = std::make_unique<OverloadStats>();
  const auto accepted = std::make_unique<AcceptedCalls>();
  Generator generator(*catalog().find(op), context, seed, *stats, *accepted);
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
