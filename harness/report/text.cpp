#include "harness/report/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "harness/oracle/oracle.hpp"
#include "harness/report/terminal.hpp"

namespace atenfuzz {
namespace {

constexpr std::string_view kNextLine = "\n            ";

std::string describe_value(const Json& value);

std::string describe_list(const Json& list) {
  constexpr std::size_t kLongest = 12;
  std::vector<std::string> items;
  for (std::size_t i = 0; i < std::min(list.size(), kLongest); ++i) {
    items.push_back(describe_value(list[i]));
  }
  if (list.size() > kLongest) items.emplace_back("...");
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string describe_value(const Json& value) {
  if (value.is_null()) return "None";
  if (value.is_array()) return describe_list(value);
  if (!value.is_object()) return inert_value(value);
  if (value.contains("input")) return inert_value(value["input"]);
  if (value.contains("result")) {
    return fmt::format("r{}{}", inert_value(value["result"]),
                       value.contains("output") ? '[' + inert_value(value["output"]) + ']' : "");
  }
  std::vector<std::string> details;
  for (const auto& [name, member] : value.items()) {
    if (name != "dtype" && name != "shape" && !member.empty()) {
      details.push_back(inert(name) + '=' + describe_value(member));
    }
  }
  const std::string tensor = inert_value(value.value("dtype", Json("tensor"))) +
                             describe_value(value.value("shape", Json::array()));
  return details.empty() ? tensor : fmt::format("{}({})", tensor, fmt::join(details, ", "));
}

std::string describe_outcome(const Outcome& side) {
  const Json outcome = json_of(side);
  std::string text = inert_value(outcome.value("outcome", Json("")));
  for (const auto& [name, member] : outcome.items()) {
    if (is_one_of(name, {"outcome", "stack", "calls", "error"}) && !member.is_number()) continue;
    const std::string shown =
        member.is_string() ? inert(first_line(member.get<std::string>())) : describe_value(member);
    text += is_one_of(name, {"outputs", "message", "rule", "signal"})
                ? ": " + shown
                : fmt::format("; {} {}", inert(name), shown);
  }
  return text;
}

std::string describe_stack(std::span<const StackFrame> stack) {
  constexpr std::size_t kFrames = 8;
  std::vector<std::string> frames;
  for (const auto& [function, module, offset] : stack.first(std::min(kFrames, stack.size()))) {
    if (!frames.empty() && module == "libatenfuzz_adapter.so") break;
    frames.push_back(
        fmt::format("{} ({})", function.empty() ? "?" : inert(function), inert(module)));
  }
  return fmt::to_string(fmt::join(frames, kNextLine));
}

bool is_disagreement(const Finding& finding) {
  return finding.oracle == "against" && finding.kind == Violation::Kind::Mismatch;
}

/// The implementation that is blamed, and the other.
std::pair<std::string, std::string> describe_sides(const Finding& finding) {
  const std::string target = describe_target(finding.target);
  const std::string second = describe_target(finding.against.value_or(finding.target));
  return finding.blame() == Blame::Against ? std::pair(second, target) : std::pair(target, second);
}

std::string describe_blame(const Finding& finding) {
  const auto [target, other] = describe_sides(finding);
  const bool lacks_check = finding.symptom == "missing-check";
  if (is_disagreement(finding) && !lacks_check) {
    if (finding.blame() == Blame::Both)
      return fmt::format("both {} and {}, by the reference", target, other);
    if (finding.blame() == Blame::Unknown)
      return fmt::format("{} or {}; the reference cannot say which", target, other);
    return fmt::format("{}; the reference sides with {}", target, other);
  }
  if (finding.validity == Validity::Invalid || lacks_check)
    return target + ", which should reject this invalid call cleanly";
  const bool has_two_calls =
      finding.kind == Violation::Kind::Mismatch && !finding.expected.calls.empty();
  return target + (has_two_calls ? ", in this call or the other" : "") +
         (finding.validity == Validity::Valid
              ? "; the call is valid"
              : "; the reference cannot say whether the call is valid");
}

}  // namespace

std::string describe_target(const TargetRecord& target) {
  const auto shown = [](const std::string& text) { return inert(first_line(text)); };
  if (target.is_command()) return shown(target.name);
  return fmt::format("{} {} on {}", shown(target.name), shown(target.release),
                     shown(target.device));
}

std::string describe_subject(const Json& summary) {
  const Field stored(summary, "the summary");
  std::string text = describe_target(read_as<TargetRecord>(stored["target"]));
  if (const auto second = stored.find("against"))
    text += ", against " + describe_target(read_as<TargetRecord>(*second));
  if (const auto setups = stored.find("setups"))
    text += fmt::format(" (1 of {} setups)", setups->length());
  return text;
}

std::string describe_entry(const Json& entry) {
  std::vector<std::string> conditions;
  for (const char* name : {"id", "root", "title", "cause", "ops", "kind", "dtype"}) {
    if (entry.contains(name)) conditions.push_back(first_line(inert_value(entry[name])));
  }
  return fmt::to_string(fmt::join(conditions, " "));
}

std::string describe_call(const StoredCase& stored, std::string_view separator) {
  std::vector<std::string> steps;
  const Json inputs = stored.json.value("inputs", Json::object());
  for (const auto& [name, tensor] : inputs.items())
    steps.push_back(inert(name) + " = " + describe_value(tensor));
  for_each_stored_call(Field(stored.json, "a case"), [&](const Field& call) {
    std::vector<std::string> args;
    for (const auto& [name, value] : call["args"].json().items())
      args.push_back(inert(name) + '=' + describe_value(value));
    const std::string result =
        stored.json.contains("calls") ? fmt::format("r{} = ", steps.size() - inputs.size()) : "";
    steps.push_back(
        fmt::format("{}{}({})", result, inert(call["op"].text()), fmt::join(args, ", ")));
  });
  if (stored.json.contains("returns"))
    steps.push_back("return " + describe_value(stored.json["returns"]));
  return fmt::to_string(fmt::join(steps, separator));
}

std::string_view status_of_finding(const Finding& finding) {
  if (!finding.confirmed) return "unconfirmed";
  if (finding.known) return "known";
  return finding.inherited ? "inherited" : "new";
}

std::string explain_finding(const Finding& finding, std::string_view needs) {
  std::string text = paint(Colour::Bold, inert(finding.title)) + "\n\n";
  const auto line = [&](std::string_view label, std::string_view content) {
    text += fmt::format("  {}  {}\n", paint(Colour::Faint, fmt::format("{:<8}", label)), content);
  };
  // A finding has the second implementation's outcome as `expected`, even where that is wrong.
  const bool is_reversed = is_disagreement(finding) && finding.blame() == Blame::Against;
  const Outcome& expected = is_reversed ? finding.actual : finding.expected;
  const Outcome& actual = is_reversed ? finding.expected : finding.actual;
  line("call", describe_call(finding.test_case, kNextLine));
  line("expected", paint(Colour::Green, describe_outcome(expected)));
  line("because", is_disagreement(finding) ? describe_sides(finding).second + " gives this"
                                           : std::string(rule_of(finding)));
  for (const StoredCase& call : expected.calls) line("as in", describe_call(call, kNextLine));
  line("actual", paint(Colour::Red, describe_outcome(actual)));
  if (actual.stack && !actual.stack->empty()) line("stack", describe_stack(*actual.stack));
  line("wrong", describe_blame(finding));
  if (finding.trigger) line("trigger", inert(finding.trigger->in_words()));
  if (!needs.empty()) line("needs", inert(needs));
  line("root", inert(finding.root));
  line("reach", name(finding.reach));
  line("cause", inert(finding.cause));
  line("kind", fmt::format("{} ({}), by the {} oracle", name(finding.kind), inert(finding.symptom),
                           inert(finding.oracle)));
  line("id", fmt::format("{}, {}, {}", inert(finding.id),
                         finding.confirmed ? "confirmed" : "not confirmed",
                         counted(finding.hits, "hit")));
  if (finding.known) line("known", finding.reason.empty() ? "yes" : inert(finding.reason));
  if (finding.inherited) line("baseline", "has the same fault");
  return text;
}

}  // namespace atenfuzz
