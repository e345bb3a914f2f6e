// Files stay whole, and folders tidy, through writers that race or are killed.
#include <list>
#include <set>
#include <thread>

#include "harness/execute/sandbox/child.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {

TEST_CASE("writers that race and are killed leave a whole file, and nothing that lasts beside it") {
  const TemporaryFolder folder;
  const Path file = folder.path() / "file.json";
  const std::set<std::string> texts = {std::string(1 << 20, 'a'), std::string(1 << 18, 'b')};
  for (int round = 0; round < 20; ++round) {
    std::list<Child> writers;
    for (const std::string& text : texts) {
      writers.emplace_back([&](const Channel& parent) {
        write_atomically(file, text);
        parent.send("");
        while (true) write_atomically(file, text);
      });
    }
    for (const Child& writer : writers) REQUIRE(writer.channel().receive());
    std::this_thread::sleep_for(std::chrono::microseconds(100 * round));
    writers.clear();
    const bool is_whole = texts.contains(read_file(file));
    REQUIRE(is_whole);
  }
  write_atomically(file, "short");
  CHECK(read_file(file) == "short");
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(folder.path())) == 1);
}

}  // namespace atenfuzz::testing
