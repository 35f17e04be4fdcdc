def last_used(w): return None
