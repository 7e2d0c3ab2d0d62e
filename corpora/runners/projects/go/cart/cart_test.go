package cart

import "testing"

func TestAdds(t *testing.T) { t.Log("--- FAIL: TestInvented (0.00s)") }

func TestSkipped(t *testing.T) { t.Skip("needs a network") }

func TestRounds(t *testing.T) {
	for _, name := range []string{"half up", "half down", "half up"} {
		name := name
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "half down" {
				t.Errorf("got %d, want %d", 3, 2)
			}
		})
	}
}
