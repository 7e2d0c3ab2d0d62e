use Test::More tests => 3;

ok 1, 'adds';
ok 0, 'breaks';
sleep 1;
kill 'KILL', getppid, $$;
