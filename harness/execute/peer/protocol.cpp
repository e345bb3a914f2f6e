#include "harness/execute/peer/protocol.hpp"

#include "harness/case/outcome.hpp"
#include "harness/case/program.hpp"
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
  if (!json.contains("bytes")) {
    Json plain = json;
    plain.erase("placement");
    return read_output_value(Field(plain, output.place()));
  }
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
  Json json = {
      {"dtype", name(tensor->dtype)}, {"shape", tensor->shape}, {"bytes", to_hex(tensor->data)}};
  if (tensor->requires_grad) json["requires_grad"] = true;
  return json;
}

/// A tensor's placement is a member of it, unless it could not be read.
ObservedTensor read_observed(const Field& stored) {
  if (!stored.json().is_object()) return {read_output(stored)};
  const auto placement = stored.find("placement");
  const auto unread = stored.find("unread");
  ObservedTensor observed{unread ? unread->text() : read_output(stored),
                          placement ? read_as<Placement>(*placement) : Placement{}};
  const auto* tensor = observed.value.get_if<Tensor>();
  const auto& strides = observed.placement.strides;
  if (tensor != nullptr && strides && strides->size() != tensor->shape.size())
    placement->fail("it needs a stride for each dimension");
  if (tensor != nullptr && strides == reference::contiguous_strides(tensor->shape))
    observed.placement.strides.reset();
  return observed;
}

Json write_observed(const ObservedTensor& observed) {
  Json json = write_output(observed.value);
  if (!json.is_object() && observed.placement.form == Form::Strided) return json;
  if (!json.is_object()) json = {{"unread", json}};
  json["placement"] = json_of(observed.placement);
  return json;
}

Snapshot read_snapshot_in(const Field& reply, std::string_view name) {
  Snapshot snapshot;
  const auto rows = reply.find(name);
  for (std::size_t i = 0; rows && i < rows->length(); ++i) {
    const Field row = rows->item(i);
    auto& read = snapshot.rows.emplace_back();
    for (std::size_t k = 0; k < row.length(); ++k) read.push_back(read_observed(row.item(k)));
  }
  return snapshot;
}

Json write_snapshot(const Snapshot& snapshot) {
  Json rows = Json::array();
  for (const auto& row : snapshot.rows)
    std::ranges::transform(row, std::back_inserter(rows.emplace_back(Json::array())),
                           write_observed);
  return rows;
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
  if (const Transform* transform = options.transform) {
    Json request = write_request(with_inputs_hoisted(transform->program), {}, with_storages);
    request["transform"] = {{"kind", name(transform->kind)},
                            {"in_dims", transform->in_dims},
                            {"order", transform->order}};
    return request;
  }
  Json request = Json::object();
  if (std::ranges::any_of(test_case.calls, &Schema::is_random, &Call::schema))
    request["reseed"] = true;
  if (options.backward) request["backward"] = true;
  if (options.on_cpu) request["on_cpu"] = true;
  Case sent = test_case;
  if (!with_storages) {
    // The peer need know neither the defaults nor, for one call, how storage is shared.
    if (!sent.is_program()) for_each_tensor(sent, [](Tensor& tensor) { tensor.alias.clear(); });
    request["case"] = to_json(sent, Defaults::Written);
    return request;
  }
  if (reads_special_tensors(test_case)) request["special"] = true;
  Json storages = Json::array();
  for_each_tensor(sent, [&](Tensor& tensor) {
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

Json write_program(const Case& test_case, const CallOptions& options) {
  Json request = write_request(with_inputs_hoisted(test_case), options, true);
  for (const Case& rerun : options.reruns) request["reruns"].push_back(write_program(rerun, {}));
  return request;
}

Case read_request(const Field& request, const Catalog& catalog) {
  const Field stored = request["case"];
  const Field storages = request["storages"];
  // The sender's storages and snapshots go by the inputs that it wrote.
  Case test_case = read_case_as_written(stored, catalog);
  std::size_t next = 0;
  const auto fill = [&](Tensor& tensor) {
    if (tensor.is_alias()) return;
    if (next == storages.length()) storages.fail("there are too few");
    const Field storage = storages.item(next++);
    if (!has_huge_gaps(tensor))
      return read_from_storage(tensor, from_hex(storage, storage_bytes(tensor)).data());
    tensor.data = from_hex(storage["elements"], tensor.data.size());
    tensor.data = stored_elements(tensor).data;  // which undoes its lazy signs
  };
  if (test_case.is_program()) {
    for_each_tensor(test_case, fill);
  } else {
    // In the order in which they were written: this release may have another.
    for (const auto& argument : stored["args"].json().items())
      for_each_tensor(*test_case.last().find(argument.key()), fill);
  }
  settle_shared_storage(test_case);
  return test_case;
}

Observation read_reply(const Field& reply) {
  Observation observed{.function = text_in(reply, "function"),
                       .before = read_snapshot_in(reply, "before"),
                       .after = read_snapshot_in(reply, "after")};
  if (const auto warnings = reply.find("warnings")) observed.warnings = warnings->texts();
  if (const auto place = reply.find("stray"))
    observed.damage = {Damage::Symptom::OutOfBoundsWrite, place->text()};
  if (const auto lines = reply.find("lines")) lines->json().get_to(observed.lines);
  const auto reruns = reply.find("reruns");
  for (std::size_t i = 0; reruns && i < reruns->length(); ++i)
    observed.reruns.push_back(read_reply(reruns->item(i)));
  if (reply["outcome"].text() != "result") {
    observed.failure = read_failure(reply);
    observed.spoils_process = spoils_process(*observed.failure);
    return observed;
  }
  const Field outputs = reply["outputs"];
  for (std::size_t i = 0; i < outputs.length(); ++i) {
    auto [value, placement] = read_observed(outputs.item(i));
    observed.outputs.push_back(std::move(value));
    observed.placements.push_back(std::move(placement));
  }
  if (const auto backward = reply.find("backward")) {
    Observation gradients = read_reply(*backward);
    observed.spoils_process = gradients.spoils_process;
    observed.backward = {std::move(gradients.failure), std::move(gradients.outputs)};
  }
  return observed;
}

Json write_reply(const Observation& observed) {
  Json reply = observed.failure ? json_of(outcome_of(*observed.failure))
                                : Json{{"outcome", "result"}, {"outputs", Json::array()}};
  for (std::size_t i = 0; i < observed.outputs.size(); ++i) {
    reply["outputs"].push_back(write_observed({observed.outputs[i], observed.placements.at(i)}));
  }
  if (!observed.before.rows.empty()) reply["before"] = write_snapshot(observed.before);
  if (!observed.after.rows.empty()) reply["after"] = write_snapshot(observed.after);
  if (const auto& backward = observed.backward) {
    reply["backward"] =
        write_reply({.failure = backward->failure,
                     .outputs = backward->gradients,
                     .placements = std::vector<Placement>(backward->gradients.size())});
  }
  return reply;
}

}  // namespace atenfuzz
