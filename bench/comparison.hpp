// The rows of the report: one piece of work, done by samebits and by each peer that can.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "library.hpp"

namespace bench {

/// A bound on samebits' speed over the fastest rival's, or on its time over that rival's. 0 for none.
struct target {
  double bound = 0;
  bool on_time = false;
};
inline target speed_at_least(double bound) { return {bound, false}; }
inline target time_at_most(double bound) { return {bound, true}; }

struct row {
  std::string work;
  target aim = {};
  /// Rows with the same text here also share a geometric mean.
  std::string group = {};
  target group_aim = {};
};

/// Takes the peers' place, where a target is set against something else. Its results are not compared.
template <class Problem>
struct yardstick {
  const char* name = nullptr;
  maker<Problem> make = nullptr;
};

void add_row(row added);
void print_report(const std::map<std::string, timing>& times);

/// A peer that computes something else, through a wrong layout say, must not be timed.
template <class Values>
void require_close(const std::string& name, const Values& found, const Values& expected) {
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!(std::abs(found[i] - expected[i]) <= 1e-3 * largest))
      throw std::runtime_error(name + " disagrees with samebits");
  }
}

/// `make_problem` returns a shared pointer to a problem with a member `out`.
template <class Problem, class MakeProblem>
void compare(const row& described, MakeProblem make_problem, maker<Problem> ours, yardstick<Problem> instead = {}) {
  // Every library works on the same memory, which lasts until another row needs its own.
  const auto shared_problem = [make_problem, work = described.work] {
    static std::pair<std::string, std::shared_ptr<Problem>> latest;
    if (latest.first != work) latest = {work, make_problem()};
    return latest.second;
  };
  const auto add = [&](const std::string& who, maker<Problem> make) {
    const std::string name = described.work + "/" + who;
    add_case(name, [=, checked = std::make_shared<bool>(make == ours || make == instead.make)]() -> task {
      const std::shared_ptr<Problem> problem = shared_problem();
      const task work = make(*problem);
      if (!std::exchange(*checked, true)) {
        ours (*problem)();
        const auto expected = problem->out;
        std::fill(problem->out.begin(), problem->out.end(), NAN);
        work();
        require_close(name, problem->out, expected);
      }
      return work;
    });
  };
  add("samebits", ours);
  add_row(described);
  if (instead.make != nullptr) return add(instead.name, instead.make);
  for (const library& peer : peers()) {
    if (const maker<Problem> make = peer.maker_for<Problem>()) add(peer.name, make);
  }
}

void add_product_rows();
void add_gru_rows();
void add_sum_rows();
void add_function_rows();

}  // namespace bench
