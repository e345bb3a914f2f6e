#include "harness/execute/peer/function.hpp"

#include "harness/case/schema_text.hpp"
#include "harness/execute/libtorch/failure.hpp"

namespace atenfuzz {
namespace {

Catalog catalog_of_function(const Description& description) {
  std::optional<Schema> schema = parse_schema(description.schemas.at(0));
  if (!schema) throw Error("'{}' is no schema", description.schemas.front());
  return Catalog({std::move(*schema)});
}

}  // namespace

FunctionTarget::FunctionTarget(Descriptor control, const TargetOptions& options)
    : peer_("check", options, std::move(control)),
      info_(peer_.info()),
      catalog_(catalog_of_function(peer_.description())) {
  // A crash of the reference only means that the input is invalid.
  info_.mirrors_eager = true;
  // Its sizes grow only while its calls are quick.
  info_.large_calls_may_be_slow = false;
  info_.timeout_covers_first_call = true;
  info_.is_named_in_crashes = false;
  info_.is_function = true;
}

Observation FunctionTarget::run(const Case& test_case, const CallOptions& options) {
  const bool is_judged = !options.on_second && options.mode.empty() && options.reruns.empty();
  if (is_judged && admits && !admits(test_case.last()))
    return unsupported("it is not like the example");
  return ask(test_case, options);
}

Observation FunctionTarget::ask(const Case& test_case, const CallOptions& options) {
  Json request = write_request(test_case, options, true);
  for (const Case& rerun : options.reruns)
    request["reruns"].push_back(write_request(rerun, options, true));
  request["reference"] = options.on_second;
  request["mode"] = options.mode;
  const std::string source = "the function's answer";
  const Json answer = peer_.ask(std::move(request), source);
  const Field reply(answer, source);
  Observation observed = read_reply(reply);
  if (const auto place = reply.find("changed"))
    observed.damage = {Damage::Symptom::WritesReadOnly, place->text()};
  // Whatever its words, it is for the reference to say whether an error is deserved.
  const auto as_given = [](std::optional<Failure>& failure, const Field& given) {
    if (failure && given["outcome"].text() == "rejection" && !spoils_process(*failure))
      failure = Failure{.type = failure->type, .message = failure->message};
  };
  as_given(observed.failure, reply);
  if (observed.backward) as_given(observed.backward->failure, reply["backward"]);
  return observed;
}

}  // namespace atenfuzz
