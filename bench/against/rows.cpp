#include "against/rows.hpp"

namespace bench {

std::vector<shared_row>* shared_rows() {
  static std::vector<shared_row> all;
  return &all;
}

}  // namespace bench
