#include "harness/report/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace atenfuzz {
namespace {

std::string plain(const Json& value) {
  return printable(value.is_string() ? value.get<std::string>() : compact(value));
}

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
  if (!value.is_object()) return plain(value);
  std::vector<std::string> details;
  for (const auto& [name, member] : value.items()) {
    if (name != "dtype" && name != "shape" && !member.empty()) {
      details.push_back(printable(name) + '=' + describe_value(member));
    }
  }
  const std::string tensor = plain(value.value("dtype", Json("tensor"))) +
                             describe_value(value.value("shape", Json::array()));
  return details.empty() ? tensor : fmt::format("{}({})", tensor, fmt::join(details, ", "));
}

std::string describe_outcome(const Json& outcome) {
  std::string text = plain(outcome.value("outcome", Json("")));
  for (const auto& [name, member] : outcome.items()) {
    if (is_one_of(name, {"outcome", "stack", "calls", "error"}) && !member.is_number()) continue;
    const std::string shown = member.is_string() ? printable(first_line(member.get<std::string>()))
                                                 : describe_value(member);
    text += is_one_of(name, {"outputs", "message", "rule", "signal"})
                ? ": " + shown
                : fmt::format("; {} {}", printable(name), shown);
  }
  return text;
}

std::string describe_stack(const Json& stack) {
  constexpr std::size_t kFrames = 8;
  std::vector<std::string> frames;
  for (const Json& frame : stack) {
    if (frames.size() == kFrames || !frame.is_object()) break;
    const std::string function = plain(frame.value("function", Json("")));
    frames.push_back(fmt::format("{} ({})", function.empty() ? "?" : function,
                                 plain(frame.value("module", Json("")))));
  }
  return fmt::to_string(fmt::join(frames, "\n            "));
}

std::string describe_cause(const Json& cause) {
  const Json& ops = cause["ops"];
  const std::string others = ops.size() > 1 ? fmt::format(" and {} more", ops.size() - 1) : "";
  return fmt::format("{:<8}  {}\n          {}{}: {}\n", plain(cause["kind"]), plain(cause["cause"]),
                     plain(ops[0]), others, plain(cause["ids"][0]));
}

}  // namespace

std::string describe_call(const Json& stored_case) {
  std::vector<std::string> args;
  for (const auto& [name, value] : stored_case["args"].items()) {
    args.push_back(printable(name) + '=' + describe_value(value));
  }
  return fmt::format("{}({})", plain(stored_case.value("op", Json(""))), fmt::join(args, ", "));
}

std::string explain_finding(const Json& finding) {
  std::string text = plain(finding["title"]) + "\n\n";
  const auto line = [&](std::string_view label, const std::string& content) {
    text += fmt::format("  {:<8}  {}\n", label, content);
  };
  const Json& target = finding["target"];
  const Json& expected = finding["expected"];
  line("call", describe_call(finding["case"]));
  line("expected", describe_outcome(expected));
  for (const Json& call : expected.value("calls", Json::array())) {
    if (call.is_object() && call.contains("args")) line("as in", describe_call(call));
  }
  line("actual", describe_outcome(finding["actual"]));
  if (finding["actual"].contains("stack")) {
    line("stack", describe_stack(finding["actual"]["stack"]));
  }
  line("cause", plain(finding["cause"]));
  line("kind", fmt::format("{} ({}), by the {} oracle", plain(finding["kind"]),
                           plain(finding["symptom"]), plain(finding["oracle"])));
  line("target", fmt::format("{} on {}", plain(target["release"]), plain(target["device"])));
  line("id", fmt::format("{}, {}, {}", plain(finding["id"]),
                         finding["confirmed"] == true ? "confirmed" : "not confirmed",
                         counted(finding["hits"], "hit")));
  if (finding["known"] == true) line("known", plain(finding.value("reason", Json("yes"))));
  return text;
}

std::string describe_summary(const Json& summary) {
  constexpr std::size_t kMostCauses = 15;
  const Json& causes = summary["causes"];
  const std::size_t fresh =
      std::ranges::count_if(causes, [](const Json& cause) { return cause["new"] > 0; });
  std::string text;
  for (std::size_t i = 0; i < std::min(fresh, kMostCauses); ++i) text += describe_cause(causes[i]);
  if (fresh > kMostCauses) text += fmt::format("... and {} more\n", fresh - kMostCauses);
  if (fresh > 0) text += '\n';
  const auto count = [&](const char* name) { return summary[name].get<std::uint64_t>(); };
  text +=
      fmt::format("{}, {} new; {}, {} new, {} unconfirmed\n", counted(causes.size(), "cause"),
                  fresh, counted(count("findings"), "finding"), count("new"), count("unconfirmed"));
  if (summary.contains("corpus")) {
    const std::string blocks =
        summary.contains("blocks") ? counted(count("blocks"), "block") + " reached, " : "";
    text += fmt::format("{}{} in the corpus\n", blocks, counted(count("corpus"), "case"));
  }
  const Json& target = summary["target"];
  return text +
         fmt::format(
             "{} {} on {}: {}, {}, {} accepted, {} compared, {} unsupported, {:.1f} CPU seconds\n",
             plain(target["name"]), plain(target["release"]), plain(target["device"]),
             counted(summary["ops"].size(), "overload"), counted(count("cases"), "case"),
             count("accepted"), count("compared"), count("unsupported"),
             summary["cpu_seconds"].get<double>());
}

}  // namespace atenfuzz
