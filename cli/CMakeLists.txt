# The sqlweave command.
