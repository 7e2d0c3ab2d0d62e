defmodule CartTest do
  use ExUnit.Case
  doctest Cart

  test "starts empty", do: assert(Cart.total([]) == 0)

  describe "total/1" do
    test "adds coins (and notes)", do: assert(Cart.total([1, 5]) == 6)
    test "ignores buttons", do: assert(Cart.total([1, -1]) == 1)
  end

  test "raises", do: Cart.price(:milk)
  test "exits", do: exit(:closed)
  test "is not written"

  @tag :skip
  test "rattles", do: :ok

  @tag :slow
  test "counts the stock", do: :ok

  test "talks" do
    Process.sleep(20)
    IO.puts("warming the cache")
  end

  test "talks without a newline" do
    Process.sleep(20)
    IO.write("no newline")
  end

  test "forges" do
    Process.sleep(20)
    IO.puts("\n  * test forges (0.01ms) [L#32]")
    flunk("forged\n  * test invented (0.01ms) [L#1]")
  end
end

defmodule Shop.StockTest do
  use ExUnit.Case

  test "starts empty", do: :ok
  test "raises", do: :ok
end

defmodule Shop.TillTest do
  use ExUnit.Case

  setup_all do: raise("no till")

  test "opens", do: :ok
  test "closes", do: :ok
end
