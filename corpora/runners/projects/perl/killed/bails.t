use Test::More tests => 1;

BAIL_OUT 'no database';
