defmodule Reporter do
  @moduledoc "Appends `[id, status]` to the file `report` for each test that ends."
  use GenServer

  def init(_options), do: {:ok, nil}

  def handle_cast({:test_finished, test}, nil) do
    name = String.replace_prefix(to_string(test.name), "test ", "")
    status = if test.state, do: elem(test.state, 0), else: :passed
    File.write!("report", inspect(["#{inspect(test.module)} > #{name}", to_string(status)]) <> "\n", [:append])
    {:noreply, nil}
  end

  def handle_cast(_event, nil), do: {:noreply, nil}
end

ExUnit.start(formatters: [ExUnit.CLIFormatter, Reporter], exclude: [:slow])
