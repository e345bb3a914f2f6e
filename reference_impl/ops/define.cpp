#include "reference_impl/ops/define.hpp"

#include <algorithm>
#include <stdexcept>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

std::vector<Slot> name_slots(std::vector<Slot> slots, std::string_view names) {
  if (std::ranges::count(names, ' ') + 1 != std::ssize(slots)) {
    throw std::logic_error("not one name for each parameter: " + std::string(names));
  }
  for (Slot& slot : slots) {
    slot.names = names.substr(0, names.find(' '));
    names.remove_prefix(std::min(slot.names.size() + 1, names.size()));
  }
  return slots;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
