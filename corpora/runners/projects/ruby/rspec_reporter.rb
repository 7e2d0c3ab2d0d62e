require "json"

RSpec.configure do |config|
  config.after(:suite) do
    config.reporter.examples.each do |example|
      titles = [*example.example_group.parent_groups.reverse.map(&:description), example.description]
      File.write("report", JSON.dump([titles.join(" > "), example.execution_result.status]) + "\n", mode: "a")
    end
  end
end
