proc record {name status} {
    set file [open report a]
    puts $file "\[\"$name\", \"$status\"\]"
    close $file
}

# The client tells the test server of each outcome, and the server prints the log.
proc heard {call args} {
    lassign $call _ _ word data
    if {$word in {ok skip}} {record $data $word}
    if {$word eq "err"} {record [lindex [regexp -inline {^(.*?) in tests/} $data] 1] fail}
}
trace add execution send_data_packet enter heard

start_server {} {
    test {SET adds in place (twice)} {r set cart 1} {OK}
    test {GET rounds in place} {assert_equal 3 [r get cart]}
    test {HGET expires} {r hget cart date}
    test {DEL ships} {r del cart}
    test {INCR counts} {r incr stock} {1}
}
