#!/bin/bash
cat > /app/answer.py <<'END'
def total(cents):
    return sum(cents)

def tax(cents):
    return (cents * 19 + 50) // 100
END
