sqlweave_add_module(mapper)
