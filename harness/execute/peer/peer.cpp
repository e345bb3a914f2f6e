#include "harness/execute/peer/peer.hpp"

#include <poll.h>

#include "harness/execute/libtorch/device_errors.hpp"
#include "harness/execute/peer/python.hpp"
#include "harness/execute/sandbox/crash_record.hpp"

namespace atenfuzz {
namespace {

constexpr const char* kGreeting = R"({"describe": true, "format": 1})";

/// How a fork server's report of a death begins. A report that is cut short begins so too.
constexpr std::string_view kDeath = R"({"outcome":"crash")";

std::string receive(LineStream& stream) {
  return stream.receive().value_or(fmt::format("{}}}", kDeath));
}

/// Without it the last call could not be judged, and that would look like a pass.
void check_before(const Snapshot& before, const Case& program, const Field& reply) {
  const Field rows = reply["before"];
  if (before.rows.size() != program.calls.size() ||
      before.rows.front().size() != program.inputs.size()) {
    rows.fail(fmt::format("expected a list of the {}, and then one for each of {}",
                          counted(program.inputs.size(), "input"),
                          counted(program.calls.size() - 1, "earlier call")));
  }
  for_each<TensorRef>(program.last(), [&](TensorRef ref) {
    if (before.find(ref) == nullptr)
      rows.item(ref.call + 1).fail(fmt::format("output {} is missing", ref.index));
  });
}

}  // namespace

Peer::Peer(std::string name, const TargetOptions& options, const ForkServer::Serve& serve)
    : info_{.name = std::move(name), .device = options.device, .cpu_capability = "unknown"},
      time_to_start_(options.time_to_start),
      fork_server_(serve) {
  read_description(options);
}

Peer::Peer(std::string name, const TargetOptions& options, Descriptor control)
    : info_{.name = std::move(name), .device = options.device, .cpu_capability = "unknown"},
      fork_server_(std::move(control)) {
  read_description(options);
}

void Peer::read_description(const TargetOptions& options) {
  ForkServer::Connection connection = fork_server_.connect();
  const std::string source = fmt::format("the description that '{}' gave", info_.name);
  const Json reply = parse(greet(connection), source);
  Field(reply, source).check_format();
  description_ = read_as<Description>(Field(reply, source));
  info_.release = parse_release(description_.release).value_or(Release{});
  info_.build = description_.build;
  info_.has_values = description_.has_values;
  info_.has_gradients = description_.has_gradients;
  info_.runs_programs = description_.runs_programs;
  info_.tells_placements = description_.tells_placements;
  info_.guards_memory = description_.guards_memory;
  info_.has_transforms = description_.has_transforms;
  info_.stages = description_.stages;
  info_.is_dynamic = options.is_dynamic && info_.compiles();
  info_.counts_lines = description_.counts_lines;
  if (description_.follows && options.threads == 1) pin_.emplace();
  for (const Path& library : options.libraries) {
    info_.libraries.push_back(library_name(library));
  }
}

std::string Peer::greet(ForkServer::Connection& connection) const {
  connection.stream.send(kGreeting);
  pollfd reply{.fd = connection.stream.descriptor(), .events = POLLIN};
  if (time_to_start_ && poll(&reply, 1, static_cast<int>(time_to_start_->count() * 1000)) == 0) {
    throw Error("'{}' did not describe itself within {} s; does it flush its output?", info_.name,
                time_to_start_->count());
  }
  const std::string line = receive(connection.stream);
  if (!line.starts_with(kDeath)) return line;
  const std::string errors = parse(line, info_.name).value("message", "");
  throw Error("'{}' ended before it had described itself{}{}", info_.name,
              errors.empty() ? "" : ":\n", errors);
}

Json Peer::parse(const std::string& line, const std::string& source) const {
  Json reply;
  try {
    reply = parse_json(line, source);
  } catch (const Error& error) {
    throw Error("{}; it printed: {}", error.what(), printable(first_line(line)));
  }
  if (reply.is_object() && reply.contains("error") && !reply.contains("outcome")) {
    throw Error("{}: {}", info_.name, Field(reply, source)["error"].text());
  }
  return reply;
}

void Peer::attach() {
  if (connection_) return;
  const std::string line = greet(connection_.emplace(fork_server_.connect()));
  // A description is too long to parse for every worker, but a device may have failed to start.
  if (line.starts_with(R"({"error")")) parse(line, info_.name);
}

Json Peer::ask(Json request, const std::string& source) {
  attach();
  LineStream& stream = connection_->stream;
  if (const auto moved = pin_ ? pin_->next_turn() : std::nullopt) request["processor"] = *moved;
  stream.send(compact(request));
  const std::string line = receive(stream);
  if (line.starts_with(kDeath)) die_with_peer(line);
  return parse(line, source);
}

std::vector<std::uint32_t> Peer::prepare(std::span<const PlannedRun> runs) {
  Json programs = Json::array();
  for (const auto& [test_case, reruns, backward] : runs)
    programs.push_back(write_program(test_case, {.backward = backward, .reruns = reruns}));
  const std::string source = fmt::format("the answer of '{}' to a batch", info_.name);
  const Json reply = ask({{"programs", programs}}, source);
  const Field whole(reply, source);
  const Field outcomes = whole["outcomes"];
  prepared_.clear();
  for (std::size_t i = 0; i < programs.size(); ++i)
    prepared_.try_emplace(compact(programs[i]), read_reply(outcomes.item(i)));
  return reply["lines"];
}

Observation Peer::run_compiled(const Case& test_case, const CallOptions& options) {
  const Json program = write_program(test_case, options);
  const auto kept = options.stage ? prepared_.end() : prepared_.find(compact(program));
  if (kept != prepared_.end()) return kept->second;
  Json request = {{"programs", Json::array({program})}};
  if (options.stage) request["stage"] = *options.stage;
  const std::string source = fmt::format("the answer of '{}' to a program", info_.name);
  const Json reply = ask(std::move(request), source);
  return read_reply(Field(reply, source)["outcomes"].item(0));
}

Observation Peer::run(const Case& test_case, const CallOptions& options) {
  const std::string& op = test_case.schema().op;
  if (test_case.is_program() && !info_.runs_programs)
    return unsupported(info_.name + " takes one call at a time");
  if (!description_.ops.contains(op)) return unsupported(info_.name + " lacks this overload");
  // A peer of the user's might fill the gaps.
  if (!description_.takes_storages && has_huge_gaps(test_case))
    return unsupported("a peer is sent no tensor with huge gaps");
  if (info_.compiles()) return run_compiled(test_case, options);
  const std::string source = fmt::format("the answer of '{}' to a call of {}", info_.name, op);
  Json request = write_request(test_case, options, description_.takes_storages);
  if (info_.guards_memory) {
    request["fill"] = std::to_integer<int>(options.fill);
    request["guard_in_front"] = options.guard == guarded_memory::Side::Front;
  }
  const Json reply = ask(std::move(request), source);
  Observation outcome = read_reply(Field(reply, source));
  if (test_case.is_program() && outcome.accepted() && options.transform == nullptr)
    check_before(outcome.before, test_case, Field(reply, source));
  if (info_.device != "cpu") excuse_need_of_the_cpu(outcome);
  return outcome;
}

}  // namespace atenfuzz
