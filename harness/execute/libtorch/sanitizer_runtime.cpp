#include "harness/execute/libtorch/sanitizer_runtime.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <regex>

#include "harness/execute/libtorch/adapter_cache.hpp"
#include "harness/support/command.hpp"
#include "harness/support/environment.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

constexpr const char* kSanitizerSymbol = "__asan_init";

/// A report ends in `abort`, so that the sandbox gets its stack as it does any other crash's.
constexpr std::string_view kSanitizerOptions =
    "abort_on_error=1:symbolize=0:detect_leaks=0:allocator_may_return_null=1:"
    "alloc_dealloc_mismatch=0:detect_odr_violation=0:quarantine_size_mb=16:handle_segv=0:"
    "handle_sigbus=0:handle_sigfpe=0:";

bool needs_sanitizer(const Path& library) {
  elf_version(EV_CURRENT);
  const Descriptor file(open(library.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
    const Elf_Data* names = elf_getdata(elf_getscn(elf.get(), header.sh_link), nullptr);
    return names != nullptr && memmem(names->d_buf, names->d_size, kSanitizerSymbol,
                                      std::strlen(kSanitizerSymbol) + 1) != nullptr;
  }
  return false;
}

/// The runtime that the library was linked with. Clang links none, and its own is meant.
std::string runtime_of(const Path& library) {
  const std::string needed = run_command({"ldd", std::filesystem::absolute(library)}).output;
  if (std::smatch found; std::regex_search(needed, found, std::regex(R"(asan\S* => (/.*) \(0x)"))) {
    return found[1];
  }
  utsname system{};
  uname(&system);
  for (const std::string& name : {fmt::format("libclang_rt.asan-{}.so", system.machine),
                                  std::string("libclang_rt.asan.so"), std::string("libasan.so")}) {
    const std::string path = run_command({compiler(), "-print-file-name=" + name}).output;
    if (path.starts_with('/')) return path.substr(0, path.find('\n'));
  }
  throw Error("{} needs AddressSanitizer's runtime, which '{}' lacks; name it in LD_PRELOAD",
              library.string(), compiler());
}

const pid_t first_process = getpid();

[[noreturn]] void start_again() {
  if (getpid() != first_process) {
    throw Error("a library that needs AddressSanitizer can only be the one target of a command");
  }
  std::string line = read_file("/proc/self/cmdline");
  std::vector<char*> arguments;
  for (std::size_t at = 0; at < line.size(); at = line.find('\0', at) + 1) {
    arguments.push_back(&line[at]);
  }
  arguments.push_back(nullptr);
  execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), arguments.data());
  throw Error("cannot start again with AddressSanitizer's runtime: {}", std::strerror(errno));
}

}  // namespace

void provide_sanitizer_runtime(std::span<const Path> libraries) {
  const auto needy = std::ranges::find_if(libraries, needs_sanitizer);
  if (needy == libraries.end()) return;
  const std::string options = environment_variable("ASAN_OPTIONS");
  const std::string preloaded = environment_variable("LD_PRELOAD");
  const bool has_runtime = dlsym(RTLD_DEFAULT, kSanitizerSymbol) != nullptr;
  if (options.starts_with(kSanitizerOptions)) {
    if (!has_runtime) throw Error("cannot load the runtime that {} needs", needy->string());
    // The programs that this one starts get the user's own settings back.
    setenv("LD_PRELOAD", preloaded.substr(preloaded.find(':') + 1).c_str(), 1);
    setenv("ASAN_OPTIONS", options.substr(kSanitizerOptions.size()).c_str(), 1);
    return;
  }
  setenv("LD_PRELOAD", ((has_runtime ? "" : runtime_of(*needy)) + ':' + preloaded).c_str(), 1);
  setenv("ASAN_OPTIONS", (std::string(kSanitizerOptions) + options).c_str(), 1);
  start_again();
}

}  // namespace atenfuzz
