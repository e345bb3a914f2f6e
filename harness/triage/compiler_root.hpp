// Where in a compiler or an exporter a fault lies.
#pragma once

#include <string>

#include "harness/search/case_runner.hpp"
#include "harness/triage/trigger.hpp"

namespace atenfuzz {

/// The hit in the shortest beginning of its program that has its symptom.
Hit without_later_calls(Hit hit, CaseRunner& runner);

/// The position of the first of the target's stages from which on the fault shows.
std::size_t first_stage_with(const Hit& hit, CaseRunner& runner, const TargetInfo& target);

std::string root_in_compiler(const Hit& hit, const Trigger& trigger, const std::string& stage);

}  // namespace atenfuzz
