// The rows of the report: one piece of work, done by samebits and by each peer that can.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "library.hpp"

namespace bench {

struct row {
  std::string work;
  /// The least speed that samebits aims for, over the fastest peer's. 0 for none.
  double target;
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
void compare(const row& described, MakeProblem make_problem, maker<Problem> ours) {
  // Every library works on the same memory, which lasts until another row needs its own.
  const auto shared_problem = [make_problem, work = described.work] {
    static std::pair<std::string, std::shared_ptr<Problem>> latest;
    if (latest.first != work) latest = {work, make_problem()};
    return latest.second;
  };
  const auto add = [&](const std::string& who, maker<Problem> make) {
    const std::string name = described.work + "/" + who;
    add_case(name, [=, checked = std::make_shared<bool>(make == ours)]() -> task {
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
  for (const library& peer : peers()) {
    if (const maker<Problem> make = peer.maker_for<Problem>()) add(peer.name, make);
  }
  add_row(described);
}

void add_product_rows();
void add_gru_rows();

}  // namespace bench
