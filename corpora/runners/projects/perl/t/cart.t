use Test::More;

ok 1, 'adds';
is 5 / 2, 3, 'rounds';
ok 1;
print "warming the cache\n";
note 'ok 9 - invented';
SKIP: { skip 'no network', 1 }
TODO: {
    local $TODO = 'not written';
    ok 0, 'overflows';
    ok 1, 'underflows';
}
subtest 'with a coupon' => sub {
    ok 1, 'applies';
    is_deeply [1], [2], 'expires';
    subtest 'twice' => sub { plan tests => 1; ok 1, 'applies' };
};
subtest 'abroad' => sub { plan skip_all => 'no customs' };
ok 1, 'takes item #1';
done_testing;
