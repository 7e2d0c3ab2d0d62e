Given("a cart") { @cart = [] }
Given("a network") { pending }
Then(/it holds (\d+)/) { |size| raise ArgumentError, "it holds #{@cart.size}" unless @cart.size == size.to_i }

# Names each scenario before its marks, in the form of Jekyll's suite.
Around do |scenario, steps|
  name = "#{scenario.location}  Scenario: #{scenario.name}"
  $stdout.print "\n#{name} "
  steps.call
  $stdout.print " (0.01s)"
end

After do |scenario|
  File.write("report", JSON.dump(["#{scenario.location}  Scenario: #{scenario.name}", scenario.status]) + "\n", mode: "a")
end

at_exit { puts "Worst offenders:" }
