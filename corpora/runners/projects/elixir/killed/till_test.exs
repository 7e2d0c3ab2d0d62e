defmodule TillTest do
  use ExUnit.Case

  test "adds", do: :ok
  test "breaks", do: flunk("no change")

  test "dies" do
    Process.sleep(500)
    System.halt(137)
  end

  test "is never reached", do: :ok
end
