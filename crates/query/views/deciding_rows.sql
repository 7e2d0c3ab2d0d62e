-- A stored failure that decides its attempt's verdict.
SELECT * FROM stored.failures WHERE deciding
