"""Programs: from sources or an ELF to an image, with its symbols and source lines."""
