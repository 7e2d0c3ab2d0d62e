package panics

import "testing"

func TestFirst(t *testing.T) {}

func TestIndex(t *testing.T) { _ = []int{}[len(t.Name())] }

func TestNeverReached(t *testing.T) {}
