require "json"
require "minitest"

Minitest::SummaryReporter.prepend(Module.new do
  def record(result)
    status = { "." => "pass", "F" => "fail", "E" => "error", "S" => "skip" }[result.result_code]
    File.write("report", JSON.dump(["#{result.klass}##{result.name.strip}", status]) + "\n", mode: "a")
    super
  end
end)
