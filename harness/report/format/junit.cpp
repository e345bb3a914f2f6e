// JUnit XML: a test for each finding, and one that passes for each overload that has none.
#include <algorithm>
#include <set>

#include "harness/report/format/format.hpp"
#include "harness/report/format/markup.hpp"
#include "harness/report/text.hpp"
#include "harness/report/untested.hpp"

namespace atenfuzz {
namespace {

struct JunitTest {
  std::string group;
  std::string name;
  std::string_view result;  // `failure`, `error` or `skipped`; empty if it passes
  std::string type;
  std::string message;
  std::string details;
};

JunitTest test_of_finding(const Finding& finding) {
  const std::string_view status = status_of_finding(finding);
  JunitTest test{.group = finding.op,
                 .name = fmt::format("{} ({})", finding.root, finding.id),
                 .result = status == "new" ? "failure" : "skipped",
                 .type = std::string(name(finding.kind)),
                 .message = finding.title,
                 .details = explain_finding(finding)};
  if (status != "new") {
    test.message = fmt::format("{}: {}", status, test.message);
  } else if (const auto reproducer = reproducer_if_any(finding)) {
    test.details += '\n' + *reproducer;
  }
  return test;
}

std::vector<JunitTest> tests_of_run(const RunReport& run) {
  std::vector<JunitTest> tests;
  if (run.trouble) tests.push_back({"atenfuzz", "the run", "error", "run", *run.trouble});
  std::set<std::string> failing;
  for (const Root& root : run.roots) {
    for (const Finding* finding : root.findings) tests.push_back(test_of_finding(*finding));
    failing.insert(root.ops.begin(), root.ops.end());
  }
  for (const Finding* finding : run.unconfirmed) tests.push_back(test_of_finding(*finding));
  for (const std::string& entry : run.stale) {
    tests.push_back({"atenfuzz", entry, "skipped", "stale", "a known entry has stopped failing"});
  }
  const Untested untested = untested_overloads(run.summary);
  for (const auto& [op, why] : untested) {
    if (!failing.contains(op)) tests.push_back({op, "no finding", "skipped", "untested", why});
  }
  for (const auto& op : run.summary["ops"].items()) {
    if (!failing.contains(op.key()) && !untested.contains(op.key()))
      tests.push_back({op.key(), "no finding"});
  }
  return tests;
}

std::string testcase_element(const JunitTest& test) {
  const std::string start = fmt::format(R"(    <testcase classname="{}" name="{}" time="0")",
                                        xml_attribute(test.group), xml_attribute(test.name));
  if (test.result.empty()) return start + "/>\n";
  return fmt::format("{0}>\n      <{1} type=\"{2}\" message=\"{3}\">{4}</{1}>\n    </testcase>\n",
                     start, test.result, xml_attribute(test.type), xml_attribute(test.message),
                     xml_text(test.details));
}

}  // namespace

std::string junit_report(const RunReport& run) {
  const std::vector<JunitTest> tests = tests_of_run(run);
  const auto count = [&](std::string_view result) {
    return std::ranges::count(tests, result, &JunitTest::result);
  };
  std::string testcases;
  for (const JunitTest& test : tests) testcases += testcase_element(test);
  return fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="atenfuzz" {0}>
  <testsuite name="{1}" {0} skipped="{2}">
{3}  </testsuite>
</testsuites>
)",
      fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", tests.size(),
                  count("failure"), count("error"), run.summary.value("cpu_seconds", 0.0)),
      xml_attribute(run.subject), count("skipped"), testcases);
}

}  // namespace atenfuzz
