defmodule Cart do
  @doc """
      iex> Cart.total([1, 2])
      3

      iex> Cart.total([])
      1
  """
  def total(prices), do: Enum.sum(prices)

  def price(item), do: Map.fetch!(%{tea: 2}, item)
end
