#include "harness/triage/accept.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <map>

#include "harness/triage/known.hpp"

namespace atenfuzz {
namespace {

namespace fs = std::filesystem;

Release release_of(const Json& finding) { return release_of_target(finding["target"]); }

Json only_release_of(const Json& finding) {
  return {{"from", to_string(release_of(finding))}, {"through", to_string(release_of(finding))}};
}

/// What it takes to tell later whether the fault is gone. A long case is not worth its room.
std::optional<Json> example_of(const Json& finding) {
  constexpr std::size_t kMostBytes = 2000;
  if (!finding.contains("oracle") || compact(finding["case"]).size() > kMostBytes) return {};
  Json example = {{"target", finding["target"].value("name", "libtorch")}};
  if (finding["oracle"] == "against") example["against"] = finding.at("against").at("name");
  example["oracle"] = finding["oracle"];
  example["case"] = finding["case"];
  return example;
}

void add_entry(Json& document, const Json& finding, const Acceptance& acceptance) {
  Json& entries = document["entries"];
  Json entry = acceptance.by_cause ? Json{{"cause", finding["cause"]}, {"ops", Json::array()}}
                                   : Json{{"id", finding["id"]}, {"title", finding["title"]}};
  KnownFindings::Entry scope;
  scope.read_scope(Field(document, "the known findings"));
  if (!scope.covers(finding)) {
    entry["device"] = finding["target"]["device"];
    entry["releases"] = only_release_of(finding);
  }
  entry["reason"] = acceptance.reason;
  if (!acceptance.link.empty()) entry["link"] = acceptance.link;
  const auto is_same_rule = [&](Json other) {
    if (!acceptance.by_cause || !other.contains("ops") || !other["ops"].is_array()) return false;
    other["ops"] = Json::array();
    other.erase("example");
    return other == entry;
  };
  const auto same = std::ranges::find_if(entries, is_same_rule);
  Json& added = same != entries.end() ? *same : entries.emplace_back(entry);
  const std::optional<Json> example = example_of(finding);
  if (example && !added.contains("example")) added["example"] = *example;
  if (!acceptance.by_cause) return;
  // Without its overload's name, a glob would stand for every overload.
  const auto op = finding["op"].get<std::string>();
  const Json exact = op.find('.') == std::string::npos ? op + ".default" : op;
  if (std::ranges::count(added["ops"], exact) == 0) added["ops"].push_back(exact);
}

}  // namespace

std::size_t accept_findings(std::span<const Json> findings, const Path& known,
                            const Acceptance& acceptance) {
  const bool is_folder = fs::is_directory(known) || !known.has_filename();
  const Path folder = is_folder ? known : fs::absolute(known).parent_path();
  make_folder(folder);
  const Descriptor held = open_file(folder, O_RDONLY);
  checked(flock(held.get(), LOCK_EX), "lock " + folder.string());

  const KnownFindings before(std::span(&known, fs::exists(known) ? 1 : 0));
  std::map<Path, Json> files;
  const auto contents = [&](const Path& file, Json if_new) -> Json& {
    if_new["entries"] = Json::array();
    if (!files.contains(file)) files[file] = fs::exists(file) ? read_json(file) : if_new;
    return files[file];
  };
  if (!is_folder) contents(known, {{"format", kFormat}});
  std::size_t added = 0;
  for (const Json& finding : findings) {
    if (finding["confirmed"] == false || before.reason_for(finding) != nullptr) continue;
    const Path file = is_folder ? known / (to_string(release_of(finding)) + ".json") : known;
    add_entry(contents(file, {{"format", kFormat}, {"releases", only_release_of(finding)}}),
              finding, acceptance);
    ++added;
  }
  for (const auto& [file, document] : files) write_atomically(file, pretty(document));
  return added;
}

}  // namespace atenfuzz
