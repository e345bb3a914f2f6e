// Changes one thing in a case. A valid call with one thing changed is the strongest input.
#pragma once

#include <span>

#include "harness/generate/draft.hpp"

namespace atenfuzz {

/// False if the case has nothing that this edit changes. The draft, which is for the case's
/// overload, lends its dice and tools. Choices are taken in turn, so that none is left to luck.
using Edit = bool (*)(Case&, Draft&);

struct EditRow {
  Edit edit;
  int weight;  // how many turns it gets in each round
};

std::span<const EditRow> tensor_edits();
std::span<const EditRow> argument_edits();

}  // namespace atenfuzz
