stockade_add_command(stockade-judger main.c config.c request.c result.c visible_paths.c)
