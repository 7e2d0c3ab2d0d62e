defmodule Shop.MixProject do
  use Mix.Project

  def project, do: [app: :shop, version: "0.1.0", test_paths: [System.get_env("TESTS", "test")]]
end
