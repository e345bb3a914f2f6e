#include "harness/report/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "harness/report/terminal.hpp"
#include "harness/triage/severity.hpp"

namespace atenfuzz {
namespace {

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

std::string describe_outcome(const Json& outcome) {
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

std::string describe_stack(const Json& stack) {
  constexpr std::size_t kFrames = 8;
  std::vector<std::string> frames;
  for (const Json& frame : stack) {
    if (frames.size() == kFrames || !frame.is_object()) break;
    if (!frames.empty() && frame.value("module", Json()) == "libatenfuzz_adapter.so") break;
    const std::string function = inert_value(frame.value("function", Json("")));
    frames.push_back(fmt::format("{} ({})", function.empty() ? "?" : function,
                                 inert_value(frame.value("module", Json("")))));
  }
  return fmt::to_string(fmt::join(frames, "\n            "));
}

bool is_disagreement(const Json& finding) {
  return finding["oracle"] == "against" && finding["kind"] == "mismatch" &&
         finding.contains("against");
}

bool blames_second(const Json& finding) {
  return finding.contains("against") && wrong_side_of(finding) == "against";
}

/// What the finding's oracle holds a call to.
std::string ground_of_expectation(const Json& finding) {
  constexpr std::pair<std::string_view, std::string_view> kGrounds[] = {
      {"reference", "the reference, which follows PyTorch's documentation, gives this"},
      {"uninit", "a result may not depend on what fresh memory holds"},
      {"variant", "in-place, out= and _foreach_ forms must agree with the functional one"},
      {"layout", "the same values in new, contiguous tensors give this"},
      {"batch", "an empty or zero-dim input must behave as larger ones do"},
      {"backward", "an accepted call must give the gradient of what it computes"},
      {"device", "the CPU gives this"},
  };
  if (finding["kind"] == "assert") return "an internal assert is no way to reject a call";
  if (finding["symptom"] == "writes-read-only") return "a call may write only what its schema says";
  if (finding["kind"] == "memory")
    return "a call, valid or not, must stay within its memory and leave its tensors usable";
  if (finding["kind"] != "mismatch") return "no call may crash or hang, valid or not";
  if (is_disagreement(finding)) {
    return describe_target(finding[blames_second(finding) ? "target" : "against"]) + " gives this";
  }
  for (const auto& [oracle, ground] : kGrounds) {
    if (finding["oracle"] == oracle) return std::string(ground);
  }
  return "its oracle requires this";
}

std::string describe_blame(const Json& finding) {
  const bool is_second = blames_second(finding);
  const std::string target = describe_target(finding[is_second ? "against" : "target"]);
  if (is_disagreement(finding)) {
    const std::string other = describe_target(finding[is_second ? "target" : "against"]);
    const std::string wrong = wrong_side_of(finding);
    if (wrong == "both") return fmt::format("both {} and {}, by the reference", target, other);
    if (wrong == "unknown") {
      return fmt::format("{} or {}; the reference cannot say which", target, other);
    }
    if (finding["symptom"] != "missing-check") {
      return fmt::format("{}; the reference sides with {}", target, other);
    }
  }
  const std::string validity = validity_of(finding);
  if (validity == "invalid" || finding["symptom"] == "missing-check")
    return target + ", which should reject this invalid call cleanly";
  const bool has_twin = finding["kind"] == "mismatch" && finding["expected"].contains("calls");
  return target + (has_twin ? ", in this call or the other" : "") +
         (validity == "valid" ? "; the call is valid"
                              : "; the reference cannot say whether the call is valid");
}

}  // namespace

std::string describe_target(const Json& target) {
  std::string name = first_line(inert_value(target.value("name", Json("libtorch"))));
  if (name.starts_with("exec:")) return name;
  return fmt::format("{} {} on {}", name, first_line(inert_value(target["release"])),
                     first_line(inert_value(target["device"])));
}

std::string describe_subject(const Json& report) {
  const std::string target = describe_target(report["target"]);
  const std::string others =
      report.contains("setups") ? fmt::format(" (1 of {} setups)", report["setups"].size()) : "";
  return target +
         (report.contains("against") ? ", against " + describe_target(report["against"]) : "") +
         others;
}

std::string describe_entry(const Json& entry) {
  std::vector<std::string> conditions;
  for (const char* name : {"id", "title", "cause", "ops", "kind", "dtype"}) {
    if (entry.contains(name)) conditions.push_back(first_line(inert_value(entry[name])));
  }
  return fmt::to_string(fmt::join(conditions, " "));
}

std::string describe_call(const Json& stored_case) {
  std::vector<std::string> args;
  for (const auto& [name, value] : stored_case["args"].items()) {
    args.push_back(inert(name) + '=' + describe_value(value));
  }
  return fmt::format("{}({})", inert_value(stored_case.value("op", Json(""))),
                     fmt::join(args, ", "));
}

std::string explain_finding(const Json& finding, std::string_view needs) {
  std::string text = paint(Colour::Bold, inert_value(finding["title"])) + "\n\n";
  const auto line = [&](std::string_view label, std::string_view content) {
    text += fmt::format("  {}  {}\n", paint(Colour::Faint, fmt::format("{:<8}", label)), content);
  };
  // A finding has the second implementation's outcome as `expected`, even where that is wrong.
  const bool is_reversed = is_disagreement(finding) && blames_second(finding);
  const Json& expected = finding[is_reversed ? "actual" : "expected"];
  const Json& actual = finding[is_reversed ? "expected" : "actual"];
  line("call", describe_call(finding["case"]));
  line("expected", paint(Colour::Green, describe_outcome(expected)));
  line("because", ground_of_expectation(finding));
  for (const Json& call : expected.value("calls", Json::array())) {
    if (call.is_object() && call.contains("args")) line("as in", describe_call(call));
  }
  line("actual", paint(Colour::Red, describe_outcome(actual)));
  if (!actual.value("stack", Json()).empty()) line("stack", describe_stack(actual["stack"]));
  line("wrong", describe_blame(finding));
  if (!needs.empty()) line("needs", inert(needs));
  line("cause", inert_value(finding["cause"]));
  line("kind", fmt::format("{} ({}), by the {} oracle", inert_value(finding["kind"]),
                           inert_value(finding["symptom"]), inert_value(finding["oracle"])));
  line("id", fmt::format("{}, {}, {}", inert_value(finding["id"]),
                         finding["confirmed"] == true ? "confirmed" : "not confirmed",
                         counted(finding["hits"], "hit")));
  if (finding["known"] == true) line("known", inert_value(finding.value("reason", Json("yes"))));
  return text;
}

}  // namespace atenfuzz
