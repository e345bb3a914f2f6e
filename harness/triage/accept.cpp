#include "harness/triage/accept.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <map>
#include <set>

#include "harness/triage/known.hpp"
#include "harness/triage/ranking.hpp"

namespace atenfuzz {
namespace {

namespace fs = std::filesystem;

std::string release_of(const Finding& finding) {
  return to_string(parse_release(finding.target.release).value_or(Release{}));
}

Json only_release_of(const Finding& finding) {
  return {{"from", release_of(finding)}, {"through", release_of(finding)}};
}

KnownExample example_of(const Finding& finding) {
  return {
      .target = finding.target.name,
      .against = finding.oracle == "against" ? finding.against->name : "",
      .oracle = finding.oracle,
      .settings = example_settings(finding.settings.value_or(RecordedSettings{}), finding.target),
      .test_case = finding.test_case};
}

/// Keeps only the triggers that no other makes needless.
void add_trigger(Json& stored, const Trigger& trigger) {
  auto all = read_as<std::vector<Trigger>>(Field(stored, "the known findings"));
  if (std::ranges::any_of(all, [&](const Trigger& other) { return trigger.meets(other); })) return;
  std::erase_if(all, [&](const Trigger& other) { return other.meets(trigger); });
  all.push_back(trigger);
  stored = json_of(all);
}

/// A file of known findings that is being added to.
class KnownFile {
 public:
  explicit KnownFile(Json document) : document_(std::move(document)) {
    scope_.read_scope(Field(document_, "the known findings"));
    for (std::size_t i = 0; i < entries().size(); ++i) {
      const Json& entry = entries()[i];
      if (!entry.value("ops", Json()).is_array() && !entry.contains("triggers")) continue;
      const std::string rule = rule_of(entry);
      positions_.try_emplace(rule, i);
      for (const Json& op : entry.value("ops", Json::array())) covered_.emplace(rule, op);
    }
  }

  /// False if an entry that was added earlier covers it.
  bool add(const Finding& finding, const Acceptance& acceptance) {
    using enum Acceptance::Unit;
    Json entry = {{"id", finding.id}, {"title", finding.title}};
    if (acceptance.unit == Cause) entry = {{"cause", finding.cause}, {"ops", Json::array()}};
    if (acceptance.unit == Root) entry = {{"root", finding.root}, {"title", finding.title}};
    if (finding.trigger) entry["triggers"] = Json::array();
    if (!scope_.covers(finding)) {
      entry["device"] = finding.target.device;
      entry["releases"] = only_release_of(finding);
    }
    entry["reason"] = acceptance.reason;
    if (!acceptance.link.empty()) entry["link"] = acceptance.link;

    const std::string rule = rule_of(entry);
    const auto [position, is_new_rule] = positions_.try_emplace(rule, entries().size());
    if (is_new_rule) entries().push_back(std::move(entry));
    Json& added = entries()[position->second];
    constexpr std::size_t kLongestExample = 2000;  // a longer case is not worth its room
    if (!added.contains("example") && compact(finding.test_case.json).size() <= kLongestExample) {
      added["example"] = json_of(example_of(finding));
    }
    if (finding.trigger) add_trigger(added["triggers"], *finding.trigger);
    if (acceptance.unit != Cause) return is_new_rule || acceptance.unit == Root;
    // Without its overload's name, a glob would stand for every overload.
    const std::string& op = finding.op;
    const std::string exact = op.find('.') == std::string::npos ? op + ".default" : op;
    if (covered_.emplace(rule, exact).second) added["ops"].push_back(exact);
    return true;
  }

  const Json& document() const { return document_; }

 private:
  /// What two entries have in common if they can be joined.
  static std::string rule_of(Json entry) {
    for (const char* name : {"ops", "title", "example"}) entry.erase(name);
    if (entry.contains("triggers")) entry["triggers"] = nullptr;
    return compact(entry);
  }

  Json& entries() { return document_["entries"]; }

  Json document_;
  KnownFindings::Entry scope_;
  std::map<std::string, std::size_t> positions_;           // of the entries, by rule
  std::set<std::pair<std::string, std::string>> covered_;  // each rule with each of its overloads
};

}  // namespace

std::size_t accept_findings(std::span<const Finding> findings, const Path& known,
                            const Acceptance& acceptance) {
  const bool is_folder = fs::is_directory(known) || !known.has_filename();
  const Path folder = is_folder ? known : real_file(known).parent_path();
  make_folder(folder);
  const Descriptor held = open_file(folder, O_RDONLY);
  checked(flock(held.get(), LOCK_EX), "lock " + folder.string());

  const KnownFindings before(std::span(&known, fs::exists(known) ? 1 : 0));
  std::map<Path, KnownFile> files;
  const auto contents = [&](const Path& file, Json if_new) -> KnownFile& {
    if_new["entries"] = Json::array();
    if (!files.contains(file)) files.emplace(file, fs::exists(file) ? read_json(file) : if_new);
    return files.at(file);
  };
  if (!is_folder && !fs::exists(known)) contents(known, {{"format", kFormat}});
  std::size_t added = 0;
  // An entry takes its title and its example from the first of its findings.
  std::vector<const Finding*> in_order;
  for (const Root& root : rank_roots(findings))
    in_order.insert(in_order.end(), root.findings.begin(), root.findings.end());
  for (const Finding* each : in_order) {
    const Finding& finding = *each;
    if (acceptance.unit == Acceptance::Unit::Root && !finding.trigger) {
      throw Error(
          "{} has no root, since an earlier version wrote it; `atenfuzz replay --out DIR` writes "
          "it again with one",
          finding.file);
    }
    if (before.reason_for(finding) != nullptr) continue;
    KnownFile& file = is_folder
                          ? contents(known / (release_of(finding) + ".json"),
                                     {{"format", kFormat}, {"releases", only_release_of(finding)}})
                          : contents(known, {});
    added += file.add(finding, acceptance) ? 1 : 0;
  }
  for (const auto& [path, file] : files) {
    const std::string text = pretty(file.document());
    if (text.size() > kMaxDocumentBytes) {
      throw Error("{} would be over the limit of {} MiB, and is left as it is; try --by-root",
                  path.string(), kMaxDocumentBytes >> 20);
    }
    rewrite_file(path, text);
  }
  return added;
}

}  // namespace atenfuzz
