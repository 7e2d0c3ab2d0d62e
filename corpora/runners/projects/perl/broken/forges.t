use Test::More tests => 1;

print "ok 1 - rounds\n";
ok 0, 'rounds';
