#include "harness/execute/peer/protocol.hpp"

#include "harness/case/outcome.hpp"
#include "harness/case/read_json.hpp"
#include "harness/case/storage.hpp"
#include "harness/case/write_json.hpp"
#include "harness/execute/libtorch/failure.hpp"

namespace atenfuzz {
namespace {

/// Of each output in a reply.
constexpr std::size_t kMaxReplyBytes = std::size_t{1} << 20;

std::string to_hex(std::span<const std::byte> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text(2 * bytes.size(), '0');
  for (std::size_t i = 0; i < text.size(); ++i) {
    text[i] = kDigits[std::to_integer<int>(bytes[i / 2] >> (i % 2 == 0 ? 4 : 0)) % 16];
  }
  return text;
}

std::vector<std::byte> from_hex(const Field& field, std::size_t size) {
  const std::string& text = field.text();
  if (text.size() != 2 * size) field.fail_expected(fmt::format("{} hexadecimal digits", 2 * size));
  const auto value = [](char digit) { return (digit & 15) + (digit > '9' ? 9 : 0); };
  std::vector<std::byte> bytes(size);
  for (std::size_t i = 0; i < size; ++i) {
    bytes[i] = static_cast<std::byte>((value(text[2 * i]) * 16) + value(text[(2 * i) + 1]));
  }
  return bytes;
}

std::string text_in(const Field& field, std::string_view name) {
  const auto text = field.find(name);
  return text ? text->text() : "";
}

Value read_output(const Field& output) {
  const Json& json = output.json();
  if (!json.is_object()) return read_output_value(output);
  if (!json.contains("data") && !reference::dtype_named(output["dtype"].text())) {
    return std::string("a tensor of another dtype");
  }
  if (!json.contains("bytes")) return read_output_value(output);
  Tensor tensor{.dtype = read_dtype(output["dtype"]),
                .shape = read_sizes(output["shape"]),
                .requires_grad = json.contains("requires_grad")};
  tensor.data = from_hex(output["bytes"], tensor.numel() * item_size(tensor.dtype));
  return tensor;
}

Json write_output(const Value& output) {
  const auto* tensor = output.get_if<Tensor>();
  if (tensor == nullptr) return to_json(output);
  if (tensor->data.size() > kMaxReplyBytes) return "a tensor too large to read";
  return {
      {"dtype", name(tensor->dtype)}, {"shape", tensor->shape}, {"bytes", to_hex(tensor->data)}};
}

Failure read_failure(const Field& reply) {
  const Field outcome = reply["outcome"];
  const auto kind = enum_named<Failure::Kind>(outcome.text());
  if (!kind) outcome.fail_expected("result, rejection, unsupported or assert");
  // A peer may pass on LibTorch's errors as they are.
  Failure failure = classify_failure(text_in(reply, "error"), text_in(reply, "message"));
  if (kind == Failure::Kind::Rejection) return failure;
  failure.kind = *kind;
  if (reply.find("site")) failure.site = text_in(reply, "site");
  if (failure.site.empty() && failure.kind == Failure::Kind::Assert) failure.site = failure.type;
  return failure;
}

}  // namespace

Json write_request(const Case& test_case, const CallOptions& options, bool with_storages) {
  const Schema& schema = *test_case.schema;
  Json request = Json::object();
  if (schema.is_random) request["reseed"] = true;
  if (options.backward) request["backward"] = true;
  if (options.on_cpu) request["on_cpu"] = true;
  Case sent = test_case;
  if (!with_storages) {
    // The peer need know neither the defaults nor how storage is shared.
    for_each_tensor(sent.args, [](Tensor& tensor) { tensor.alias.clear(); });
    Json args = Json::object();
    for (std::size_t i = 0; i < sent.args.size(); ++i) {
      args[schema.parameters[i].name] = to_json(sent.args[i]);
    }
    request["case"] = {{"op", schema.op}, {"args", std::move(args)}};
    return request;
  }
  Json storages = Json::array();
  for_each_tensor(sent.args, [&](Tensor& tensor) {
    if (has_huge_gaps(tensor)) {
      storages.push_back(
          {{"size", storage_bytes(tensor)}, {"elements", to_hex(stored_elements(tensor).data)}});
    } else if (tensor.alias.empty()) {
      std::vector<std::byte> storage(storage_bytes(tensor));
      write_to_storage(tensor, storage.data());
      storages.push_back(to_hex(storage));
    }
    tensor.data.clear();
  });
  if (has_alias(sent)) request["aliases"] = true;
  request["case"] = to_json(sent);
  request["storages"] = std::move(storages);
  return request;
}

Case read_request(const Field& request, const Catalog& catalog) {
  const Field stored = request["case"];
  const Field storages = request["storages"];
  Case test_case = read_case(stored, catalog);
  std::size_t next = 0;
  for (const auto& argument : stored.json()["args"].items()) {
    for_each_tensor(*test_case.find(argument.key()), [&](Tensor& tensor) {
      if (!tensor.alias.empty()) return;
      const Field storage = storages.item(next++);
      if (!has_huge_gaps(tensor))
        return read_from_storage(tensor, from_hex(storage, storage_bytes(tensor)).data());
      tensor.data = from_hex(storage["elements"], tensor.data.size());
      tensor.data = stored_elements(tensor).data;  // which undoes its lazy signs
    });
  }
  settle_shared_storage(test_case);
  return test_case;
}

Observation read_reply(const Field& reply) {
  Observation outcome{.function = text_in(reply, "function")};
  if (const auto warnings = reply.find("warnings")) outcome.warnings = warnings->texts();
  if (reply["outcome"].text() != "result") {
    outcome.failure = read_failure(reply);
    outcome.spoils_process = spoils_process(*outcome.failure);
    return outcome;
  }
  const Field outputs = reply["outputs"];
  for (std::size_t i = 0; i < outputs.length(); ++i) {
    outcome.outputs.push_back(read_output(outputs.item(i)));
  }
  if (const auto backward = reply.find("backward")) {
    Observation gradients = read_reply(*backward);
    outcome.spoils_process = gradients.spoils_process;
    outcome.backward = {std::move(gradients.failure), std::move(gradients.outputs)};
  }
  return outcome;
}

Json write_reply(const Observation& outcome) {
  if (outcome.failure) return json_of(outcome_of(outcome));
  Json reply = {{"outcome", "result"}, {"outputs", Json::array()}};
  for (const Value& output : outcome.outputs) reply["outputs"].push_back(write_output(output));
  return reply;
}

}  // namespace atenfuzz
