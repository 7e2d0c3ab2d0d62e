package flaky

import "testing"

var runs int

func TestFirstTimeFails(t *testing.T) {
	if runs++; runs == 1 {
		t.Error("still held")
	}
}

func TestSteady(t *testing.T) { t.Run("inner", func(*testing.T) {}) }
