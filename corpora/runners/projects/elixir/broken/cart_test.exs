defmodule CartTest do
  use ExUnit.Case

  test "adds", do: missing()
end
