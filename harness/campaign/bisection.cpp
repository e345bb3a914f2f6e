#include "harness/campaign/bisection.hpp"

#include <algorithm>
#include <csignal>

#include "harness/campaign/campaign.hpp"
#include "harness/case/other_release.hpp"
#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/execute/sandbox/child.hpp"
#include "harness/search/case_runner.hpp"
#include "harness/triage/finding.hpp"
#include "harness/triage/severity.hpp"

namespace atenfuzz {
namespace {

/// Whether the finding's oracle would have seen its fault in this case, were it there.
bool is_judged(const Case& test_case, const Field& finding, const Settings& settings) {
  const TemporaryFolder scratch;
  CaseRunner runner(settings, scratch.path());
  runner.examine(test_case, finding["oracle"].text());
  return would_have_shown(runner.tally(), finding["symptom"].text());
}

/// Gives the `release`, and either a `verdict` with its `note` or what a replay came to.
Json replay_on_release(const Field& document, const TestOptions& options) {
  Setup setup(options);
  Settings& settings = *setup.settings;
  settings.time_to_minimize = Seconds(0);
  const Catalog& catalog = settings.context.catalog;
  const Release release = settings.context.target.release;
  Json row = {{"release", to_string(release)}};
  const auto conclude = [&](const char* verdict, const std::string& note) {
    row.update({{"verdict", verdict}, {"note", note}});
    return row;
  };
  const Field stored = case_in(document);
  const auto [test_case, obstacle] = read_case_on(stored, catalog, release);
  if (schema_of(stored, catalog) == nullptr) {
    const std::string& op = stored["op"].text();
    return conclude("absent", fmt::format("it lacks {}{}", first_line(op), catalog.suggestion(op)));
  }
  if (!test_case) return conclude("absent", obstacle);
  const TargetInfo* second = settings.context.second;
  if (document.json().value("wrong", Json()) == "both" && second != nullptr &&
      label_of(*second) == label_of(settings.context.target)) {
    return conclude("absent", "both sides were wrong, and here it would be compared with itself");
  }
  const Batch batch{test_case->schema, {{encode(*test_case), "the case"}}};
  replay(settings, {&batch, 1}, [&](Json result) { row["replay"] = std::move(result); });
  const Json replayed = row["replay"];
  if (replayed["unsupported"] > 0) {
    return conclude("absent", "it does not support the call: " + replayed.value("rejection", ""));
  }
  if (replayed["findings"].empty() && replayed["accepted"] > 0 && document.find("symptom") &&
      !is_judged(*test_case, document, settings)) {
    return conclude("absent", fmt::format("the {} oracle cannot judge the call there",
                                          first_line(document["oracle"].text())));
  }
  return row;
}

/// Two releases cannot share a process.
Json replay_in_child(const Field& document, const TestOptions& options) {
  const auto untested = [&](std::string_view why) {
    return Json{{"release", options.target.torch}, {"verdict", "untested"}, {"note", why}};
  };
  const Child child([&](const Channel& parent) {
    std::signal(SIGINT, SIG_DFL);  // for the download that it may start
    try {
      parent.send(compact(replay_on_release(document, options)));
    } catch (const std::exception& error) {
      parent.send(compact(untested(error.what())));
    }
  });
  const std::optional<std::string> reply = child.channel().receive();
  return reply ? Json::parse(*reply) : untested("the process that loaded it died");
}

std::vector<Json> confirmed_in(const Json& row) {
  std::vector<Json> findings = row.value(Json::json_pointer("/replay/findings"), Json::array());
  std::erase_if(findings, [](const Json& finding) { return finding["confirmed"] == false; });
  return findings;
}

/// Of a bare case, the worst fault that it shows anywhere, as the newest release has it.
Json worst_finding_in(std::span<const Json> rows) {
  Json worst;
  for (const Json& row : rows) {
    for (const Json& finding : confirmed_in(row)) {
      if (worst.is_null() || severity_of(finding) <= severity_of(worst)) worst = finding;
    }
  }
  return worst;
}

/// Functions are renamed and inlined from one release to the next, so sites are not compared; and
/// whether a stray access meets a guard page or other unmapped memory is chance.
bool has_same_symptom(const Json& one, const Json& other) {
  const auto signature = [](const Json& finding) {
    const std::string symptom = finding["symptom"];
    const bool names_oracle = finding["kind"] == "mismatch" || finding["oracle"] == "backward";
    return std::pair(symptom == "out-of-bounds" ? "fatal-signal" : symptom,
                     names_oracle ? finding["oracle"].get<std::string>() : "");
  };
  return signature(one) == signature(other);
}

void judge_release(Json& row, const Json& subject) {
  const std::vector<Json> findings = confirmed_in(row);
  const auto same = std::ranges::find_if(
      findings, [&](const Json& finding) { return has_same_symptom(finding, subject); });
  if (same != findings.end()) {
    const bool has_moved = subject["kind"] != "mismatch" && (*same)["cause"] != subject["cause"];
    row["verdict"] = "bad";
    row["note"] = (has_moved ? "at another site: " : "") + what_happens(*same);
  } else if (!findings.empty()) {
    row["verdict"] = "other";
    row["note"] = "another fault: " + what_happens(findings.front());
  } else {
    const Json replayed = row["replay"];
    row["verdict"] = "good";
    row["note"] = replayed["accepted"] > 0
                      ? "the call returns"
                      : "the call is rejected: " + replayed.value("rejection", "");
  }
}

}  // namespace

Json bisect(const Json& document, const std::string& source, std::span<const std::string> releases,
            const TestOptions& options) {
  const Field field(document, source);
  std::vector<Json> rows;
  for (const std::string& release : releases) {
    TestOptions there = options;
    there.target.torch = release;
    rows.push_back(replay_in_child(field, there));
    if (!parse_release(release)) rows.back()["path"] = release;
  }
  std::ranges::stable_sort(rows, {}, [](const Json& row) {
    return parse_release(row["release"].get<std::string>()).value_or(Release{});
  });
  const Json subject = document.contains("symptom") ? document : worst_finding_in(rows);
  Json oldest_bad;
  Json first_fixed;
  bool has_good = false;  // before the oldest bad one
  for (Json& row : rows) {
    if (!row.contains("verdict")) judge_release(row, subject);
    row.erase("replay");
    const Json label = row.value("path", row["release"]);
    if (row["verdict"] == "bad" && oldest_bad.is_null()) oldest_bad = label;
    if (row["verdict"] != "good") continue;
    if (oldest_bad.is_null()) {
      has_good = true;
    } else {
      row["verdict"] = "fixed";
      if (first_fixed.is_null()) first_fixed = label;
    }
  }
  return {{"title", subject.is_null() ? Json() : subject["title"]},
          {"first_bad", has_good ? oldest_bad : Json()},
          {"oldest_bad", oldest_bad},
          {"first_fixed", first_fixed},
          {"releases", rows}};
}

}  // namespace atenfuzz
