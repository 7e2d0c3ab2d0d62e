# Prints `[file, status]` for each file that ran an assertion or skipped, as TAP::Parser judges it.
use JSON::PP;
use TAP::Parser;

for my $file (@ARGV) {
    my $parser = TAP::Parser->new({ source => $file });
    $parser->run;
    my $status = $parser->has_problems ? 'failed' : $parser->skip_all ? 'skipped' : 'passed';
    print encode_json([$file, $status]), "\n" if $parser->tests_run || $parser->skip_all;
}
