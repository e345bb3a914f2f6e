#include "harness/fuzz/schedule.hpp"

#include <algorithm>
#include <cmath>

namespace atenfuzz {

Schedule::Schedule(std::size_t overloads) : accounts_(overloads) {
  for (Account& account : accounts_.items()) account.share = 1;
}

double Schedule::Account::promise() const {
  constexpr double kLeastSeconds = 1e-3;
  return (recent_yield + share) / (recent_seconds + kLeastSeconds);
}

std::size_t Schedule::next(Rng& rng) {
  const std::span<Account> accounts = accounts_.items();
  if (const std::size_t turn = (*turns_)++; turn < accounts.size()) return turn;
  // The best of a sample, which keeps the jobs apart and lets no lucky overload take all the time.
  const std::int64_t sample = std::clamp<std::int64_t>(std::ssize(accounts) / 2, 2, 48);
  std::size_t best = rng.below(std::ssize(accounts));
  for (std::int64_t i = 1; i < sample; ++i) {
    const std::size_t other = rng.below(std::ssize(accounts));
    if (accounts[other].promise() > accounts[best].promise()) best = other;
  }
  return best;
}

void Schedule::record(std::size_t overload, double yield, double seconds) {
  // Discoveries grow rarer in proportion to the time spent, so the memory grows longer with it.
  constexpr double kRemembered = 0.1;
  Account& account = accounts_[overload];
  account.seconds += seconds;
  const double fading = std::exp(-seconds / (kRemembered * account.seconds));
  account.recent_seconds = (account.recent_seconds * fading) + seconds;
  account.recent_yield = (account.recent_yield * fading) + yield;
}

}  // namespace atenfuzz
