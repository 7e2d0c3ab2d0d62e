Code.require_file("reporter.exs")
