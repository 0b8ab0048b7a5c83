// The rows of the report: one piece of work, done by samebits and by each peer that can.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <utility>

#include "library.hpp"
#include "other_isa.hpp"
#include "report.hpp"

namespace bench {

/// Takes the peers' place, where a target is set against something else. Its results are not compared.
template <class Problem>
struct yardstick {
  const char* name = nullptr;
  maker<Problem> make = nullptr;
};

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

/// Compares the bits of up to 32 samples, alone and in the batch. A problem of one sample is given a batch of 32.
template <class Problem>
differences count_differences(const Problem& problem, maker<Problem> make) {
  constexpr index_t most = 32;
  Problem batch = problem.with_samples(problem.samples() == 1 ? most : problem.samples());
  Problem single = problem.with_samples(1);
  make(batch)();
  const task alone = make(single);
  differences found = {};
  for (index_t i = 0; i < std::min(batch.samples(), most); ++i) {
    single.take_sample(batch, i);
    alone();
    const auto batched = batch.outputs_of(i);
    for (std::size_t j = 0; j < batched.size(); ++j, ++found.compared)
      found.differing += std::memcmp(&batched[j], &single.out[j], sizeof batched[j]) != 0;  // NOLINT: bits are meant.
  }
  return found;
}

/// `make_problem` returns a shared pointer to a problem.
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
    add_case(
        name,
        [=, checked = std::make_shared<bool>(false)]() -> task {
          const std::shared_ptr<Problem> problem = shared_problem();
          // Idle threads of other libraries spin for a while, and would take the second core.
          if (!described.single_threaded.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
          if (std::exchange(*checked, true) || make == instead.make) return make(*problem);
          if constexpr (requires { problem->samples(); }) record_differences(name, count_differences(*problem, make));
          if constexpr (requires { problem->fetch; }) problem->fetch = {};
          ours (*problem)();
          const auto expected = problem->out;
          std::fill(problem->out.begin(), problem->out.end(), NAN);
          const task work = make(*problem);
          work();
          if constexpr (requires { problem->fetch; }) {
            if (const task fetch = std::exchange(problem->fetch, {})) fetch();
          }
          if (make != ours) require_close(name, problem->out, expected);
          if constexpr (std::same_as<Problem, convolution_problem> || std::same_as<Problem, lstm_problem>) {
            if (const auto found = other_isa::compare(name, problem->out)) record_isa_differences(name, *found);
          }
          return work;
        },
        described.round());
  };
  add("samebits", ours);
  add_row(described);
  if (instead.make != nullptr) return add(instead.name, instead.make);
  for (const library& peer : peers()) {
    if (peer.is_for_small_products && !described.is_small_product) continue;
    if (peer.is_for_small_products) record_bystander(peer.name);
    if (const maker<Problem> make = peer.maker_for<Problem>()) add(peer.name, make);
  }
}

void add_product_rows();
void add_exact_product_rows();
void add_gru_rows();
void add_lstm_rows();
void add_convolution_rows();
void add_sum_rows();
void add_function_rows();

}  // namespace bench
