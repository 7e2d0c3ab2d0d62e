package stock

import "testing"

func TestAdds(t *testing.T) { t.Fatal("the shelf is empty") }

func TestCounts(t *testing.T) {}
