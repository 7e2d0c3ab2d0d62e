# Each test is a script that exits with the number in its name.
TESTS = adds-0 rounds-1 ships-77 expires-99 refunds-1
XFAIL_TESTS = refunds-1

$(TESTS):
	echo 'exit $${0##*-}' > $@ && chmod +x $@
