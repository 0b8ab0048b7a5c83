// The programs of earlier releases.
#pragma once

#include <catch2/catch.hpp>

#include "compatibility/0.2/gpu.hpp"
#include "compatibility/0.3/gpu.hpp"
#include "compatibility/records.hpp"

TEST_CASE("the program of release 0.2 gives what it gave") {
  test::compatibility::transcript record;
  test::compatibility::release_0_2::on_gpu(record);
  CHECK(departures(record, SAMEBITS_TESTS_DIR, "0.2/gpu") == "");
}

TEST_CASE("the program of release 0.3 gives what it gave") {
  test::compatibility::transcript record;
  test::compatibility::release_0_3::on_gpu(record);
  test::compatibility::release_0_3::on_gpu_with_tensors(record);
  CHECK(departures(record, SAMEBITS_TESTS_DIR, "0.3/gpu") == "");
}
