ares_by_alias = ares;
