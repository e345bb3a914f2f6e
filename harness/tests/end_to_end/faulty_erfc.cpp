// Preloaded, this puts a fault in atenfuzz's own code: the reference's `erfc` crashes.
#include <csignal>

extern "C" double erfc(double /*x*/) noexcept { return std::raise(SIGSEGV); }
