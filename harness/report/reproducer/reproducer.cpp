#include "harness/report/reproducer/reproducer.hpp"

namespace atenfuzz {

std::string python_reproducer(const Json& finding) {
  return "# Run `atenfuzz replay` on this case:\n# " + compact(finding["case"]) + "\n";
}

std::string cpp_reproducer(const Json& finding) {
  return "// Run `atenfuzz replay` on this case:\n// " + compact(finding["case"]) + "\n";
}

}  // namespace atenfuzz
