-- What no author would write in an id: an object's address, a mock's id, or a name from `tempfile` or `tmp_path`.
' at 0x[0-9a-fA-F]{6,}|Mock.* id=.[0-9]{8,}|/tmp[a-z0-9_]{8}([^a-zA-Z0-9_]|$)|/pytest-of-[^/]+/pytest-[0-9]'
