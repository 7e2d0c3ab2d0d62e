# Appends `[id, status]` to the file `report` for each assertion, as Test2 hands it to its listeners.
package Reporter;

use JSON::PP;
use Test2::API qw(test2_add_callback_post_load test2_stack);

sub record {
    my ($facets, $number, @scopes) = @_;
    my $assert = $facets->{assert} or return;
    my %amnesty = map { lc $_->{tag} => 1 } @{ $facets->{amnesty} || [] };
    my $name = $assert->{details} || $number;
    my $child = 0;
    for my $inner (grep { $_->{assert} } @{ $facets->{parent}{children} || [] }) {
        record($inner, ++$child, @scopes, $name);
    }
    my $status = $assert->{pass} ? 'passed' : 'failed';
    $status = "x$status" if $amnesty{todo};
    $status = 'skipped' if $amnesty{skip};
    open my $report, '>>', 'report' or die $!;
    print {$report} encode_json([join(' > ', @scopes, $name), $status]), "\n";
}

test2_add_callback_post_load(
    sub { test2_stack->top->listen(sub { my (undef, $event, $number) = @_; record($event->facet_data, $number, $0) }) });

1;
