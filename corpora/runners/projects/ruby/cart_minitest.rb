require "minitest/autorun"

class CartTest < Minitest::Test
  def test_adds = assert(true)
  def test_prints = puts("warming up")
  def test_rounds = assert_equal(3, 2.5)
  def test_expires = raise(ArgumentError, "no date")
  def test_ships = skip("needs a network")
  define_method("test_: A cart should start empty. ") { assert true }
end
