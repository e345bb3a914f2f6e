#include "harness/execute/sandbox/loaded_libraries.hpp"

namespace atenfuzz {

std::vector<LoadedLibrary> loaded_libraries() {
  std::vector<LoadedLibrary> libraries;
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* found) {
        const char* name = *loaded->dlpi_name != '\0' ? loaded->dlpi_name : "/proc/self/exe";
        std::error_code has_no_file;
        Path file = std::filesystem::canonical(name, has_no_file);
        if (has_no_file) return 0;
        static_cast<std::vector<LoadedLibrary>*>(found)->push_back(
            {std::move(file), loaded->dlpi_addr, {loaded->dlpi_phdr, loaded->dlpi_phnum}});
        return 0;
      },
      &libraries);
  return libraries;
}

}  // namespace atenfuzz
