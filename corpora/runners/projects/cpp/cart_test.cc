#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

TEST(Cart, Adds) { std::printf("no newline"); }
TEST(Cart, Rounds) { EXPECT_EQ(2, 3); }
TEST(Cart, Expires) { throw std::runtime_error("no date"); }
TEST(Cart, Ships) { GTEST_SKIP() << "needs a network"; }
TEST(Cart, DISABLED_Refunds) {}

class Sizes : public testing::TestWithParam<int> {};
TEST_P(Sizes, Fit) { EXPECT_LT(GetParam(), 2); }
INSTANTIATE_TEST_SUITE_P(Small, Sizes, testing::Values(1, 2));

TEST(Stock, Counts) {
  if (std::getenv("CRASH")) std::abort();
}
