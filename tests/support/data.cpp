#include "support/data.hpp"

namespace test {

template std::vector<float> data(std::uint64_t, index_t, int);
template std::vector<double> data(std::uint64_t, index_t, int);

}  // namespace test
