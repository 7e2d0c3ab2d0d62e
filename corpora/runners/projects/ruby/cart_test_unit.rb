require "test/unit"

class CartTest < Test::Unit::TestCase
  def test_adds = assert(true)
  def test_rounds = assert_equal(3, 2.5)
  def test_expires = raise(ArgumentError, "no date")
  def test_ships = omit("needs a network")

  sub_test_case "with a coupon" do
    test("applies once") { assert true }
    data("daily" => 1, "weekly" => 7)
    test("lasts") { |days| assert_operator days, :>, 0 }
  end
end
