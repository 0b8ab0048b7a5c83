// Timing ours and a peer's ways to do some work, in turns, and printing a row.
#pragma once

#include "../support/median.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "stopwatch.cuh"

namespace bench {

class race {
 public:
  explicit race(bool once) : once_(once) {
    std::printf("| work | samebits, us | peer | peer, us | speed | target |\n|---|---|---|---|---|---|\n");
  }

  /// The peer's fastest way counts. `target` is 0 for none. Both sides must leave about the same results.
  template <class T>
  void run(const std::string& work, double target, const task& ours, const device_array<T>& our_results,
           const char* peer, std::vector<task> ways, const device_array<T>& peer_results) {
    ours();
    std::erase_if(ways, [&](const task& way) {
      // NaNs, so that no way passes on what another has left.
      CHECKED(cudaMemset(peer_results.data(), 0xff, peer_results.bytes()));
      way();
      if (are_close(our_results.fetch(), peer_results.fetch())) return false;
      std::fprintf(stderr, "%s: one of %s's algorithms gives other results, and is left out\n", work.c_str(), peer);
      return true;
    });
    if (ways.empty()) throw std::runtime_error(work + ": the peer's results differ");
    ways.push_back(ours);
    std::vector<std::vector<double>> times(ways.size());
    const int calls = once_ ? 1 : watch_.calls_within(10000, ours);
    for (int round = 0; round < (once_ ? 1 : 15); ++round) {
      for (std::size_t i = 0; i < ways.size(); ++i) times[i].push_back(watch_.microseconds(ways[i], calls));
    }
    std::vector<double> medians;
    for (auto& each : times) medians.push_back(bench::median_of(each));
    const double best = *std::min_element(medians.begin(), medians.end() - 1);
    const double speed = best / medians.back();
    std::printf("| %s | %.1f | %s | %.1f | %.2f |", work.c_str(), medians.back(), peer, best, speed);
    target > 0 ? std::printf(" %.2f%s |\n", target, speed < target ? ", SHORT" : "") : std::printf(" |\n");
    std::fflush(stdout);
  }

 private:
  template <class T>
  static bool are_close(const std::vector<T>& ours, const std::vector<T>& theirs) {
    T largest = 0;
    for (const T value : ours) largest = std::max(largest, std::abs(value));
    for (std::size_t i = 0; i < ours.size(); ++i) {
      // TF32 would not pass.
      if (!(std::abs(ours[i] - theirs[i]) <= largest * T(3e-5))) return false;
    }
    return true;
  }

  bool once_;
  stopwatch watch_;
};

}  // namespace bench
