sqlweave_add_module(xml)
