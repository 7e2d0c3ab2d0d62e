import answer


def test_lowers():
    assert answer.slug("Hi") == "hi"


def test_drops_marks():
    assert answer.slug("a, b!") == "a-b"
