#include "harness/triage/trigger.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

std::vector<std::string> given_arguments(const Call& call) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    const Value& value = call.args[i];
    const bool is_given = parameter.default_value ? !parameter.has_default(value)
                                                  : parameter.type.optional && !value.is<None>();
    if (is_given) names.push_back(parameter.name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

Effect effect_of(const Violation& violation) {
  const Harm harm = symptom_of(violation).harm;
  if (harm == Harm::Crash) return Effect::Crash;
  return harm == Harm::Error ? Effect::Error : Effect::WrongResult;
}

int doubt_about(Validity validity) {
  if (validity == Validity::Valid) return 0;
  return validity == Validity::Unknown ? 1 : 2;
}

bool Trigger::meets(const Trigger& needed) const {
  return effect == needed.effect && symptom == needed.symptom &&
         doubt_about(validity) >= doubt_about(needed.validity) &&
         conditions.includes(needed.conditions) &&
         std::ranges::includes(arguments, needed.arguments);
}

std::string Trigger::in_words() const {
  std::vector<std::string> phrases;
  if (validity == Validity::Invalid) phrases.emplace_back("an invalid call");
  for (const Condition condition : conditions.listed())
    phrases.emplace_back(info(condition).phrase);
  for (const std::string& argument : arguments) phrases.push_back("a value for " + argument);
  return phrases.empty() ? "nothing unusual" : fmt::to_string(fmt::join(phrases, "; "));
}

Json Trigger::to_json() const {
  Json json = {{"effect", name(effect)}, {"validity", name(validity)}};
  if (!symptom.empty()) json["symptom"] = symptom;
  for (const Condition condition : conditions.listed())
    json[info(condition).member].push_back(info(condition).name);
  if (!arguments.empty()) json["arguments"] = arguments;
  return json;
}

Trigger Trigger::from_json(const Field& stored) {
  stored.allow_only(
      {"effect", "symptom", "validity", "dtype", "edge", "layout", "values", "error", "arguments"});
  Trigger trigger{.effect = read_as<Effect>(stored["effect"])};
  if (const auto symptom = stored.find("symptom")) trigger.symptom = lower_case(symptom->text());
  if (const auto validity = stored.find("validity"))
    trigger.validity = read_as<Validity>(*validity);
  for (const std::string_view member : {"dtype", "edge", "layout", "values", "error"}) {
    const auto names = stored.find(member);
    for (const std::string& typed : names ? names->texts() : std::vector<std::string>()) {
      const std::optional<Condition> condition = condition_named(member, lower_case(typed));
      if (!condition) names->fail(fmt::format("there is no such condition as '{:.80}'", typed));
      trigger.conditions.add(*condition);
    }
  }
  if (const auto names = stored.find("arguments")) trigger.arguments = names->texts();
  std::ranges::sort(trigger.arguments);
  return trigger;
}

Trigger circumstances_of(const Hit& hit, Validity validity) {
  const Effect effect = effect_of(hit);
  const bool names_symptom = effect == Effect::WrongResult && !symptom_of(hit).is_in_values;
  return {effect, names_symptom ? hit.symptom : "", validity, conditions_of(hit),
          given_arguments(hit.test_case.last())};
}

Trigger trigger_of(const Hit& original, const Hit& minimized, Validity validity) {
  Trigger trigger = circumstances_of(minimized, validity);
  trigger.conditions = trigger.conditions.shared_with(conditions_of(original));
  if (trigger.conditions.most_telling() || validity == Validity::Invalid) {
    // Sizes and options say little then, and a fault shrinks to other ones from other cases.
    trigger.conditions = trigger.conditions.without(
        {Condition::SeveralElements, Condition::ManyElements, Condition::NonFiniteResult});
    trigger.arguments.clear();
  }
  return trigger;
}

}  // namespace atenfuzz
