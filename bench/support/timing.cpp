#include "support/timing.hpp"

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <sstream>
#include <stdexcept>

#include "support/arguments.hpp"
#include "support/median.hpp"

namespace bench {
namespace {

/// Google Benchmark reports a case only after its last repetition, so progress is counted as they start.
void show_progress() {
  static int started = 0;
  if (isatty(STDERR_FILENO) != 0) {
    std::fprintf(stderr, "\rtiming: %d runs", ++started);
  } else if (++started % 500 == 0) {
    std::fprintf(stderr, "timing: %d runs\n", started);
  }
}

class collector : public benchmark::BenchmarkReporter {
 public:
  std::map<std::string, std::vector<double>> seconds;

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration)
        seconds[run.run_name.function_name].push_back(run.real_accumulated_time / static_cast<double>(run.iterations));
    }
  }
};

struct timed_case {
  std::string name;
  std::function<task()> prepare;
};
std::map<std::string, std::vector<timed_case>> rounds;
/// Each round would overwrite the file.
bool writes_file = false;

void register_case(const timed_case& added) {
  const auto timed = [prepare = added.prepare](benchmark::State& state) {
    show_progress();
    const task work = prepare();
    work();
    for ([[maybe_unused]] auto iteration : state) work();
  };
  benchmark::RegisterBenchmark(added.name.c_str(), timed)->UseRealTime();
}

double seconds_of(const task& work, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

/// One of the cases that take turns.
class contender {
 public:
  contender(const std::string& name, bool prepares_each_turn) : prepares_each_turn_(prepares_each_turn) {
    for (const auto& [round, cases] : rounds) {
      if (const auto found = std::ranges::find(cases, name, &timed_case::name); found != cases.end())
        prepare_ = found->prepare;
    }
    work_ = prepare_();
    work_();
    seconds_ = seconds_of(work_, 1);
  }

  double take_turn() {
    constexpr double turn = 0.001;
    if (prepares_each_turn_) work_ = prepare_();
    // Short work would notice what its rival has left in the caches.
    if (seconds_ < 5 * turn || prepares_each_turn_) work_();
    return seconds_ = seconds_of(work_, static_cast<int>(turn / seconds_) + 1);
  }

 private:
  bool prepares_each_turn_;
  std::function<task()> prepare_;
  task work_;
  double seconds_;
};

}  // namespace

paired_ratio pair_cases(const std::vector<std::string>& above, const std::vector<std::string>& below, double target) {
  show_progress();
  std::vector<contender> all;
  for (const auto* names : {&above, &below}) {
    for (const std::string& name : *names) all.emplace_back(name, above.size() + below.size() > 2);
  }
  const auto start = std::chrono::steady_clock::now();
  for (std::vector<double> ratios;;) {
    double ratio = 1;
    for (std::size_t i = 0; i < all.size(); ++i) {
      // Each goes first in every other turn.
      const std::size_t which = ratios.size() % 2 == 0 ? i : all.size() - 1 - i;
      const double seconds = all[which].take_turn();
      ratio *= which < above.size() ? seconds : 1 / seconds;
    }
    ratios.push_back(ratio);
    if (ratios.size() < 9) continue;
    const paired_ratio found = interval_of(ratios);
    const bool holds_target = found.low < target && target < found.high;
    const bool is_narrow = ratios.size() >= 21 && found.high < found.low * (holds_target ? 1.01 : 1.04);
    if (is_narrow || std::chrono::steady_clock::now() - start > std::chrono::seconds(holds_target ? 6 : 1))
      return found;
  }
}

void add_case(const std::string& name, std::function<task()> prepare, const std::string& round) {
  rounds[writes_file ? "" : round].push_back({name, std::move(prepare)});
}

void set_flags(const std::vector<std::string>& flags) {
  // Google Benchmark keeps a pointer to the first.
  static std::vector<std::string> all;
  all = {"bench/run", "--benchmark_enable_random_interleaving=true", "--benchmark_repetitions=15",
         "--benchmark_min_time=0.01"};
  all.insert(all.end(), flags.begin(), flags.end());
  std::vector<char*> arguments;
  arguments.reserve(all.size());
  for (std::string& flag : all) {
    arguments.push_back(flag.data());
    writes_file = writes_file || flag.starts_with("--benchmark_out=");
  }
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  refuse_unknown({arguments.begin() + 1, arguments.begin() + count});
}

std::map<std::string, timing> run_cases() {
  collector runs;
  // It would complain of every round that the filter leaves empty.
  std::ostringstream complaints;
  runs.SetErrorStream(&complaints);
  std::size_t matched = 0;
  for (const auto& [name, cases] : rounds) {
    for (const timed_case& each : cases) register_case(each);
    matched += benchmark::RunSpecifiedBenchmarks(&runs);
    benchmark::ClearRegisteredBenchmarks();
  }
  if (matched == 0) throw std::invalid_argument("no case matches the filter, or it is no regular expression");
  if (isatty(STDERR_FILENO) != 0) std::fprintf(stderr, "\n");
  std::map<std::string, timing> results;
  for (auto& [name, times] : runs.seconds) {
    const std::size_t last = times.size() - 1;
    const double median = median_of(times);
    results[name] = {median, (times[last - last / 4] - times[last / 4]) / median, times.size()};
  }
  return results;
}

std::string time_text(double seconds) {
  const char* const units[] = {"s", "ms", "us", "ns"};
  int unit = 0;
  for (; unit < 3 && seconds < 0.9995; ++unit) seconds *= 1000;
  char text[32];
  std::snprintf(text, sizeof text, "%.*f %s", seconds < 9.995 ? 2 : seconds < 99.95 ? 1 : 0, seconds, units[unit]);
  return text;
}

std::string decimal_text(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.2f", value);
  return text;
}

task fastest_of(const std::vector<task>& ways) {
  using clock = std::chrono::steady_clock;
  std::pair<clock::duration, task> best = {clock::duration::max(), ways.front()};
  for (const task& way : ways) {
    for (int trial = 0; trial < 6; ++trial) {
      const clock::time_point start = clock::now();
      way();
      if (const clock::duration taken = clock::now() - start; taken < best.first) best = {taken, way};
    }
  }
  return best.second;
}

}  // namespace bench
