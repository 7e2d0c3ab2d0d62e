print("SKIP")
raise SystemExit
