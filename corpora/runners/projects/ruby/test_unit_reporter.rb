require "json"
require "test/unit"

Test::Unit::TestCase.prepend(Module.new do
  def run(result)
    known = result.faults.size
    super
    status = { nil => "pass", "Failure" => "fail", "Error" => "error", "Omission" => "skip" }[result.faults[known]&.label]
    id = [*self.class.name.split("::"), local_name.delete_prefix("test: ")].join(" > ")
    File.write("report", JSON.dump([id, status]) + "\n", mode: "a")
  end
end)
