require "minitest/autorun"

class BinTest < Minitest::Test
  parallelize_me!

  def test_empties = sleep(0.3)
  def test_fills = sleep(0.1).then { assert_equal(1, 2) }
  def test_ships = sleep(0.5).then { skip("needs a network") }
  def test_sorts = sleep(0.05)
end
