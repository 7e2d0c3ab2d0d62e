compile("def total(:", "shop/draft.py", "exec")
