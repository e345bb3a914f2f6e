// One page that needs no network. It carries the run as JSON, which the scripts of page/ show.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "embedded/kPage.hpp"
#include "harness/case/case.hpp"
#include "harness/report/format/format.hpp"
#include "harness/report/format/markup.hpp"
#include "harness/report/terminal.hpp"
#include "harness/report/text.hpp"

namespace atenfuzz {
namespace {

std::string_view part_of_page(std::string_view file) {
  return std::ranges::find(embedded::kPage, file, [](const auto& part) { return part.first; })
      ->second;
}

Json finding_on_page(const Finding& finding) {
  return {{"id", finding.id},
          {"title", finding.title},
          {"op", finding.op},
          {"kind", name(finding.kind)},
          {"edge", name(finding.test_case.edge_class())},
          {"status", status_of_finding(finding)},
          {"explanation", explain_finding(finding)},
          {"reproducer", reproducer_if_any(finding).value_or("")}};
}

Json roots_on_page(const RunReport& run) {
  Json roots = Json::array();
  const auto add = [&](const std::string& name, std::string_view harm,
                       std::span<const Finding* const> all) {
    Json findings = Json::array();
    for (const Finding* finding : all) findings.push_back(finding_on_page(*finding));
    roots.push_back({{"name", name}, {"harm", harm}, {"findings", std::move(findings)}});
  };
  for (const Root& root : run.roots) {
    add(root.name, description_of(root.importance), root.findings);
  }
  for (const Finding* const& finding : run.unconfirmed) {
    add(finding->root, "It did not repeat alone", {&finding, 1});
  }
  return roots;
}

/// A run that was killed has findings of overloads that its summary has not counted.
Json overloads_on_page(const RunReport& run) {
  std::set<std::string> uncounted;
  for (const Root& root : run.roots) uncounted.insert(root.ops.begin(), root.ops.end());
  Json overloads = Json::array();
  for (const auto& [op, counts] : run.summary["ops"].items()) {
    overloads.emplace_back(counts)["op"] = op;
    uncounted.erase(op);
  }
  for (const std::string& op : uncounted) overloads.push_back({{"op", op}});
  return overloads;
}

Json growth_on_page(const Field& summary) {
  Json points = Json::array();
  const auto growth = summary.find("growth");
  for (std::size_t i = 0; growth && i < growth->length(); ++i) {
    const Field point = growth->item(i);
    if (point.length() != 2) point.fail_expected("seconds and blocks");
    points.push_back({point.item(0).number(), point.item(1).number()});
  }
  return points;
}

Json settings_on_page(const Json& summary) {
  constexpr std::pair<const char*, const char*> kSettings[] = {
      {"/target/build", "Build"},
      {"/target/cpu_capability", "CPU capability"},
      {"/target/libraries", "Libraries"},
      {"/against/build", "Build of the second"},
      {"/oracles", "Oracles"},
      {"/reference", "Reference"},
      {"/strict", "Strict"},
      {"/seed", "Seed"},
      {"/shard/count", "Shards"},
      {"/cases_per_overload", "Cases for each overload"},
      {"/guidance", "Guidance"},
      {"/corpus", "Cases in the corpus"},
      {"/cpu_seconds", "CPU seconds"},
      {"/version", "atenfuzz"},
  };
  Json settings = Json::array();
  for (const auto& [place, label] : kSettings) {
    std::vector<std::string> items;
    for (const Json& item : summary.value(Json::json_pointer(place), Json())) {
      items.push_back(inert_value(item));
    }
    const std::string text = fmt::to_string(fmt::join(items, ", "));
    if (!text.empty()) settings.push_back(Json::array({label, text}));
  }
  return settings;
}

}  // namespace

std::string html_report(const RunReport& run) {
  Json edges = Json::array();
  for (const EdgeClass edge : kEdgeClasses) edges.insert(edges.begin(), Json(name(edge)));
  const Json report = {
      {"subject", run.subject},
      {"verdict", run.verdict()},
      {"trouble", run.trouble.value_or("")},
      {"passes", run.fresh == 0 && !run.trouble},
      {"totals", run.totals},
      {"roots", roots_on_page(run)},
      {"edges", std::move(edges)},
      {"overloads", overloads_on_page(run)},
      {"growth", growth_on_page(Field(run.summary, run.summary_file))},
      {"settings", settings_on_page(run.summary)},
      {"stale", run.stale},
  };
  const std::array scripts = {part_of_page("elements.js"), part_of_page("roots.js"),
                              part_of_page("matrix.js"), part_of_page("growth.js"),
                              part_of_page("page.js")};
  return fmt::format(fmt::runtime(part_of_page("page.html")),
                     fmt::arg("style", part_of_page("page.css")),
                     fmt::arg("report", script_json(report)),
                     fmt::arg("script", fmt::to_string(fmt::join(scripts, "\n"))));
}

}  // namespace atenfuzz
