// The experiments: their data, their errors, and the cases that time them.
#pragma once

#include <map>

#include "support/timing.hpp"
#include "tradeoff/results.hpp"

namespace tradeoff {

/// `type` is "float", "double", or empty for both.
std::vector<experiment> generated_experiments(const std::string& type);

/// The values' sum, their dot product with themselves, and A A^T for A with the values as its rows.
std::vector<experiment> experiments_on(const std::vector<double>& values, const std::string& type);

/// One GRU in float and in double, by the length of the sequence.
std::vector<experiment> gru_experiments();

std::string case_name(const experiment& e, const measurement& m);

void record_times(std::vector<experiment>& experiments, const std::map<std::string, bench::timing>& times);

}  // namespace tradeoff
