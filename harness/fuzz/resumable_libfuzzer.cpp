#include "harness/fuzz/resumable_libfuzzer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "harness/support/error.hpp"
#include "harness/support/files.hpp"

namespace atenfuzz {
namespace {

FuzzTarget* starting = nullptr;

void start_libfuzzer() {
  // Signals, time and memory are the sandbox's business, and the corpus is the campaign's. At a
  // depth of one, each input that libFuzzer offers is one that it has kept.
  run_libfuzzer(*starting, {"atenfuzz",
                            "-handle_segv=0",
                            "-handle_bus=0",
                            "-handle_abrt=0",
                            "-handle_ill=0",
                            "-handle_fpe=0",
                            "-handle_int=0",
                            "-handle_term=0",
                            "-handle_xfsz=0",
                            "-handle_usr1=0",
                            "-handle_usr2=0",
                            "-handle_trap=0",
                            "-timeout=0",
                            "-rss_limit_mb=0",
                            "-malloc_limit_mb=0",
                            "-detect_leaks=0",
                            "-report_slow_units=1000000",
                            "-reload=0",
                            "-entropic=0",
                            "-verbosity=0",
                            "-print_funcs=0",
                            "-mutate_depth=1",
                            "-max_len=262144",
                            "-seed=1"});
}

}  // namespace

ResumableLibFuzzer::ResumableLibFuzzer() : stack_(std::size_t{8} << 20) {
  checked(getcontext(&inside_), "start libFuzzer");
  inside_.uc_stack = {.ss_sp = stack_.data(), .ss_size = stack_.size()};
  makecontext(&inside_, start_libfuzzer, 0);
  starting = this;
  // It has no flag that keeps it from introducing itself.
  const Descriptor terminal(dup(STDERR_FILENO));
  dup2(open_file("/dev/null", O_WRONLY).get(), STDERR_FILENO);
  swapcontext(&outside_, &inside_);
  dup2(terminal.get(), STDERR_FILENO);
}

void ResumableLibFuzzer::run(FuzzTarget& target, std::chrono::microseconds time) {
  target_ = &target;
  end_ = std::chrono::steady_clock::now() + time;
  swapcontext(&outside_, &inside_);
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

template <class Action>
void ResumableLibFuzzer::attempt(const Action& action) {
  try {
    action();
  } catch (...) {
    error_ = std::current_exception();
    stop();
  }
}

std::string_view ResumableLibFuzzer::mutate(std::string_view kept, std::string_view other,
                                            std::size_t most, std::uint64_t seed) {
  if (std::chrono::steady_clock::now() >= end_) swapcontext(&inside_, &outside_);
  std::string_view child;
  attempt([&] { child = target_->mutate(kept, other, most, seed); });
  return child;
}

void ResumableLibFuzzer::test(std::string_view input) {
  // libFuzzer starts with an input of its own, and gives up unless it can keep that.
  if (target_ == nullptr) return keep_input();
  attempt([&] { target_->test(input); });
}

}  // namespace atenfuzz
