use Test::More tests => 3;

ok 1, 'opens';
die 'no till';
