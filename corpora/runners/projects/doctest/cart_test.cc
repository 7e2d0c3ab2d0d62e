#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <stdexcept>

TEST_CASE("adds") { CHECK(1 + 1 == 2); }

TEST_CASE("with a coupon") {
  SUBCASE("applies") { CHECK(true); }
  SUBCASE("when old") {
    SUBCASE("warns") { CHECK(1 == 1); }
    SUBCASE("expires") { CHECK(2 == 3); }
  }
}

TEST_CASE("ships" * doctest::skip()) {}

TEST_CASE("refunds") { throw std::runtime_error("no money"); }
