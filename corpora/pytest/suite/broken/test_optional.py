import pytest

pytest.importorskip("shop_optional")
